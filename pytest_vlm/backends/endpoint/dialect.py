"""The fields of a request besides its messages, as one server takes them."""

import re
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from pytest_vlm.backends.endpoint.kinds import LLAMA_CPP, OPENAI, OPENROUTER, SGLANG, VLLM, Kind
from pytest_vlm.backends.endpoint.listing import Listed
from pytest_vlm.backends.endpoint.schemas import Schema, unenforced
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.exchange import Request

Fields = dict[str, Any]

DEFAULT_LIMIT = 8192
LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
DISPENSABLE = {
    "temperature": "it samples as it likes, so answers may vary",
    "stream_options": "token counts may be unknown",
    "cache_salt": "its prompt cache may shorten timings",
    "cache_prompt": "its prompt cache may shorten timings",
    "prompt_cache_options": "its prompt cache may shorten timings",
}
NO_ROOM = re.compile(
    r"context (length|window|size)|max_model_len|max_\w*tokens.{0,80}"
    r"(too (large|high|big)|at most|less than|maximum|exceed|range|<=)"
)
ABOUT_FORMAT = re.compile("response_format|json_schema|json_object|schema|grammar|structured")


class Dialect:
    """A server may refuse a field that we added unasked. It is then asked again without it, and
    once that has worked the field stays out. The user's `parameters` are never touched.
    """

    def __init__(
        self, candidate: Candidate, kind: Kind, model: Listed, note: Callable[[str], None]
    ) -> None:
        self.candidate, self.kind, self.model, self.note = candidate, kind, model, note
        given = [name for name in LIMIT_FIELDS if name in candidate.parameters]
        self.parameters = {k: v for k, v in candidate.parameters.items() if k not in given}
        offered = [name for name in (kind.limit_field, *LIMIT_FIELDS) if self.supports(name)]
        self.limit_field = [*given, *offered, kind.limit_field][0]
        # Half of the context is left for the prompt, whose length only the server knows.
        room = (DEFAULT_LIMIT, model.max_output, model.context and model.context // 2)
        self.default_limit: int = (
            candidate.parameters[given[0]] if given else min(n for n in room if n)
        )
        self._limit_is_ours = not given
        self._dropped = set() if self.supports("temperature") else {"temperature"}
        self._refused_formats: list[Fields] = []

    @property
    def decoding(self) -> str:
        if temperature := self.parameters.get("temperature"):
            return f"temperature {temperature}"
        left_out = temperature is None and "temperature" in self._dropped
        return "the server's default sampling" if left_out else "greedy"

    def fields(self, request: Request) -> Fields:
        ours: Fields = {"stream": True, "temperature": 0, self.limit_field: request.max_tokens}
        if self.kind is not OPENROUTER and self.parameters.get("stream", True):
            ours["stream_options"] = {"include_usage": True}
        if request.cold:
            ours |= self._cache_switch()
        if (form := self._response_format(request)) and form not in self._refused_formats:
            ours["response_format"] = form
        return {k: v for k, v in ours.items() if k not in self._dropped} | self.parameters

    def concede(self, fields: Fields, complaint: str) -> Fields | None:
        """The fields to try next, if the server's complaint is about one that can go."""
        complaint = complaint.lower()
        ours = [name for name in fields if name not in self.parameters]
        for name in ours:
            if name in DISPENSABLE and name in complaint:
                return _without(fields, name)
        preferred = self.candidate.structured_output == "native_preferred"
        if preferred and "response_format" in ours and ABOUT_FORMAT.search(complaint):
            return _without(fields, "response_format")
        limit = next((name for name in LIMIT_FIELDS if name in fields), None)
        if limit is None or not self._limit_is_ours:
            return None
        if NO_ROOM.search(complaint):
            # What the server allows is then less than our limit, so a budget still holds.
            return _without(fields, limit) if fields[limit] == self.default_limit else None
        if limit == "max_tokens" and "max_completion_tokens" in complaint:
            return _without(fields, limit) | {"max_completion_tokens": fields[limit]}
        return None

    def learn(self, refused: Fields, accepted: Fields) -> None:
        for name in refused.keys() - accepted.keys():
            if name in DISPENSABLE:
                self._dropped.add(name)
                self.note(f"the server refuses `{name}`: {DISPENSABLE[name]}")
            elif name == "response_format":
                if refused[name] not in self._refused_formats:
                    self._refused_formats.append(refused[name])
                self.note("the server refused a `response_format`, so the prompt alone asks for it")
            elif "max_completion_tokens" in accepted:
                self.limit_field = "max_completion_tokens"
            else:
                self.note(f"{refused[name]:,} tokens don't always fit: the server's limit holds")

    def lacks(self, schema: Schema | None) -> list[str]:
        """What the server is known not to enforce, of a schema or of plain JSON mode."""
        if not self._takes_format(schema):
            return ["a JSON schema" if schema else "`response_format`"]
        return unenforced(schema, self.kind) if schema else []

    def supports(self, parameter: str) -> bool:
        listed = self.model.parameters
        return parameter not in self.kind.ignored and (not listed or parameter in listed)

    def _takes_format(self, schema: Schema | None) -> bool:
        if schema and self.kind is OPENROUTER:
            return self.supports("structured_outputs")
        return self.supports("response_format")

    def _response_format(self, request: Request) -> Fields | None:
        strategy = self.candidate.structured_output
        if strategy == "prompt" or not (request.wants_json or request.schema):
            return None
        schema = None if strategy == "json_object" else request.schema
        if not self._takes_format(schema):
            return None
        if not schema:
            return {"type": "json_object"}
        described = {"name": "answer", "schema": schema, "strict": not self.lacks(schema)}
        return {"type": "json_schema", "json_schema": described}

    def _cache_switch(self) -> Fields:
        if self.kind in (VLLM, SGLANG):
            return {"cache_salt": uuid4().hex}
        if self.kind is LLAMA_CPP:
            return {"cache_prompt": False}
        version = re.match(r"gpt-(\d)(?!\d)(?:\.(\d+))?", self.model.id)
        if self.kind is OPENAI and version and (int(version[1]), int(version[2] or 0)) >= (5, 6):
            return {"prompt_cache_options": {"mode": "explicit"}}
        return {}


def _without(fields: Fields, name: str) -> Fields:
    return {key: value for key, value in fields.items() if key != name}

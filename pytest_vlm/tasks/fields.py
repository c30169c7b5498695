"""The fields of a task line, as they are written."""

import hashlib
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from pathlib import PurePath
from string import ascii_uppercase
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from pytest_vlm.core.candidate import Positive
from pytest_vlm.core.errors import TaskError, suggest
from pytest_vlm.scoring.registry import TYPE_BY_SETTING
from pytest_vlm.scoring.settings import convert
from pytest_vlm.scoring.text import as_text
from pytest_vlm.tasks.oml import from_oml

Scalar = str | int | float | bool

# What other harnesses call our fields.
_OUR_NAMES = {
    **dict.fromkeys(["question", "input", "query", "text", "instruction"], "prompt"),
    **dict.fromkeys(["image", "images", "image_path", "image_url", "video", "pdf"], "media"),
    **dict.fromkeys(["file", "files", "path", "url"], "media"),
    **dict.fromkeys(["answer", "answers", "target", "label", "ground_truth", "gt"], "expected"),
    **dict.fromkeys(["scorer", "type", "metric", "score"], "scoring"),
    "choices": "options",
    "category": "tags",
    "name": "id",
}
_LABEL = re.compile(r"\(?([A-Z])[.):]\s+(.+)", re.DOTALL)


class Fields(Struct, frozen=True, forbid_unknown_fields=True):
    id: str | int | None = None
    prompt: str | None = None
    system: str | None = None
    media: str | list[str] | None = None
    expected: Any = None
    options: list[Scalar] | dict[str, Scalar] | None = None
    scoring: str | dict[str, Any] | None = None
    rubric: str | None = None
    tags: str | list[str | int] | None = None
    min_score: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Positive | None = None
    metadata: dict[str, Any] | None = None

    @property
    def references(self) -> list[str]:
        return (
            [self.media] if isinstance(self.media, str) and self.media else list(self.media or ())
        )

    @property
    def option_texts(self) -> tuple[str, ...]:
        options = self.options
        if not options:
            return ()
        if isinstance(options, dict):
            if not ascii_uppercase.startswith("".join(options).upper()):
                raise TaskError("`options` are lettered A, B, C in order: give them as a list")
            options = list(options.values())
        texts = tuple(map(as_text, options))
        # Options that come as "A. cat", "B. dog" must not be lettered twice.
        labels = [label for label in map(_LABEL.fullmatch, texts) if label]
        if [label[1] for label in labels] == list(ascii_uppercase[: len(texts)]):
            return tuple(label[2] for label in labels)
        return texts

    @property
    def task_id(self) -> str:
        """The line's own, or a digest of its question and media."""
        if self.id is not None:
            return str(self.id)
        asked = (self.prompt, self.system, self.option_texts, self.references)
        return hashlib.sha256(msgspec.json.encode(asked)).hexdigest()[:12]


def read_fields(line: Mapping[str, Any]) -> Fields:
    return convert(line, Fields, "field", _remedy)


@lru_cache(maxsize=256)
def _remedy(name: str) -> str:
    if ours := _OUR_NAMES.get(name.lower()):
        return f"did you mean '{ours}'?"
    if name.lower() in ("tasks", "data", "items", "questions", "samples"):
        return "write each task as one {...} on a line of its own, with nothing around them"
    if name in TYPE_BY_SETTING:
        return "move it inside `scoring`"
    hint = suggest(name, [*Fields.__struct_fields__, "defaults"])
    return hint if hint.endswith("?") else f"move it inside `metadata`, or {hint}"


def with_defaults(line: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A line's own field wins, whole. Only a `scoring` with no `type` adds to the default one."""
    if "schema_version" in line:
        line = from_oml(line)
    merged = {**defaults, **line}
    own, shared = line.get("scoring"), defaults.get("scoring")
    if isinstance(own, dict) and "type" not in own and isinstance(shared, str | dict):
        merged["scoring"] = {**({"type": shared} if isinstance(shared, str) else shared), **own}
    return merged


def as_json(line: Mapping[str, Any]) -> dict[str, Any]:
    """A line that was made in Python, as it would be read from a file."""
    try:
        text = json.dumps(dict(line), allow_nan=False, default=_json_value)
        plain: dict[str, Any] = msgspec.json.decode(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise TaskError(f"a task is a dict of JSON values and paths: {error}") from None
    return plain


def _json_value(value: object) -> str | float:
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value)
    raise TypeError(f"{type(value).__name__} is neither")

"""One candidate at an endpoint."""

import asyncio
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_vlm.backends.base import Backend, Context, Needs
from pytest_vlm.backends.endpoint.address import Address
from pytest_vlm.backends.endpoint.completion import Completion
from pytest_vlm.backends.endpoint.connection import Connection
from pytest_vlm.backends.endpoint.credentials import Credentials
from pytest_vlm.backends.endpoint.dialect import LIMIT_FIELDS, Dialect, Fields
from pytest_vlm.backends.endpoint.kinds import (
    GENERIC,
    OPENROUTER,
    SELF_HOSTED,
    Kind,
    kind_at,
    kind_named,
)
from pytest_vlm.backends.endpoint.listing import Listed
from pytest_vlm.backends.endpoint.messages import build_messages
from pytest_vlm.backends.endpoint.openrouter import Route
from pytest_vlm.backends.endpoint.preflight import check_support, find_listed, find_offered
from pytest_vlm.backends.endpoint.prices import list_price
from pytest_vlm.core.candidate import Candidate, Price
from pytest_vlm.core.errors import Failure, UsageError
from pytest_vlm.core.exchange import Reply, Request, Stopwatch

PREFLIGHT_SECONDS = 10.0
MAX_LOGGED = 4000


class EndpointBackend(Backend):
    kind = "endpoint"
    fast_concurrency = 32
    default_timeout = 600.0

    def __init__(self, candidate: Candidate, context: Context) -> None:
        super().__init__(candidate, context)
        self.address = Address.parse(candidate.backend)
        self.credentials = Credentials(candidate, self.address)
        self._told = _told_kind(candidate, self.address)
        _check_settings(candidate, self._told)
        self._notes: list[str] = []
        self._route = Route(candidate, self._note) if self._told is OPENROUTER else None
        self._connection: Connection | None = None
        self._speak(self._told or GENERIC, Listed(self.address.model))
        self.states_cost = self._route is not None
        self.charges = self.states_cost or bool(
            not self.address.is_private or self.credentials.has_key or candidate.price
        )

    @property
    def price(self) -> Price | None:
        if self.candidate.price:
            return self.candidate.price
        if self._route:
            return self._route.price or self._dialect.model.price
        return list_price(self.address)

    @property
    def samples(self) -> bool:
        return self._dialect.decoding != "greedy" or super().samples

    def describe(self) -> dict[str, Any]:
        dialect = self._dialect
        facts = {
            "server": dialect.kind.name,
            "base_url": self.address.label,
            "model_listed": dialect.model.found,
            "key_variable": self.credentials.variable,
            "decoding": dialect.decoding,
            "context_tokens": dialect.model.context,
            "size_b": dialect.model.weights and round(dialect.model.weights / 1e9, 3),
            "provider": self._route and self._route.preferences(),
            "notes": list(self._notes),
        }
        return {name: fact for name, fact in facts.items() if fact}

    async def open(self, needs: Needs) -> None:
        self.credentials.require()
        patience = max(self.candidate.timeout_seconds or 0, PREFLIGHT_SECONDS)
        await self.close()
        self._connection = connection = Connection(self.address, self.credentials, patience)
        try:
            if self._route:
                self._speak(OPENROUTER, await find_offered(connection, self._route, needs))
            else:
                self._speak(*await find_listed(connection, self._told, self._note))
            check_support(self._dialect, needs)
            if not self.address.is_private:
                await asyncio.to_thread(lambda: self.price)  # the table is slow to load
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    async def generate(self, request: Request, watch: Stopwatch) -> Reply:
        assert self._connection, "the backend is not open"
        connection, dialect = self._connection, self._dialect
        messages = await build_messages(request, dialect.kind)
        headers = self._route.headers(request.cold) if self._route else {}
        first = dialect.fields(request)
        if self._route:
            first["provider"] = self._route.preferences()
        fields: Fields | None = first
        while fields is not None:
            sent, fields = fields, None
            self._log(connection, request, "request", sent, request.system, request.prompt)
            body = msgspec.json.encode({"model": self.address.model, **sent, "messages": messages})
            completion = await connection.chat(body, headers, watch)
            rejection = completion.rejection
            if rejection and not rejection.streamed and rejection.status in (400, 422):
                fields = dialect.concede(sent, rejection.words)
        await asyncio.sleep(0)  # answers that came at the same moment are timed before we go on
        reply = self._conclude(connection, request, completion)
        dialect.learn(first, sent)
        if (reply.output_tokens or 0) - (reply.reasoning_tokens or 0) > request.max_tokens:
            self._note(f"the server ignores `{dialect.limit_field}`: set `server` to its kind")
        return reply

    def _conclude(self, connection: Connection, request: Request, completion: Completion) -> Reply:
        hide = self.credentials.hide_in_answer
        reply = completion.reply()
        reply = replace(
            reply,
            text=hide(reply.text),
            reasoning=reply.reasoning and hide(reply.reasoning),
            provider=reply.provider and connection.quote(reply.provider),
            finish_reason=reply.finish_reason and hide(reply.finish_reason),
        )
        rejection = completion.rejection
        self._log(connection, request, "reply", *([rejection.message] if rejection else []), reply)
        if rejection and rejection.is_refusal:
            said = connection.quote(rejection.message)
            if not rejection.streamed and self.price and self.price.hour is None:
                reply = replace(reply, cost_usd=0.0, cost_source="estimated")  # no model ran
            return replace(reply, text=reply.text or said, finish_reason="content_filter")
        if rejection:
            failure = connection.failure(rejection)
        elif completion.garbled is not None:
            said = connection.quote(completion.garbled.decode(errors="replace"))
            failure = Failure("broken_stream", f"not a chat completion: {said}", transient=True)
        elif completion.finish_reason is None:
            message = "the response ended without a finish_reason, so the answer may be cut short"
            failure = Failure("broken_stream", f"{message}. See the server's log", transient=True)
        else:
            if self._route:
                self._route.observe(reply.provider)
            return reply
        if rejection is None or rejection.streamed:
            failure.reply = reply
        raise failure

    def _speak(self, kind: Kind, model: Listed) -> None:
        self._dialect = Dialect(self.candidate, kind, model, self._note)
        self.image_formats = kind.image_formats
        self.server = _contested(kind, self.address)
        self.default_max_tokens = self._dialect.default_limit

    def _note(self, line: str) -> None:
        if line not in self._notes:
            self._notes.append(line)
            self.context.say(f"{self.candidate.name or self.address.model}: {line}")

    def _log(self, connection: Connection, request: Request, label: str, *things: object) -> None:
        if self.context.options.debug:
            pictures = sum(len(visual.pictures) for visual in request.visuals)
            shown = " ".join(msgspec.json.encode(thing).decode() for thing in things if thing)
            shown += f" ({pictures} pictures)" if label == "request" else ""
            name = self.candidate.name or self.address.model
            self.context.say(
                f"{name}: {request.task_id} {label} {connection.quote(shown, MAX_LOGGED)}"
            )


def _told_kind(candidate: Candidate, address: Address) -> Kind | None:
    if candidate.server:
        return kind_named(candidate.server)
    if candidate.backend.startswith("openrouter:"):
        return OPENROUTER
    return kind_at(address.host) or (OPENROUTER if candidate.provider_order else None)


def _contested(kind: Kind, address: Address) -> str | None:
    """What candidates would compete for if they were timed at once."""
    if kind_at(address.host):
        return None  # a vendor has many machines
    if kind in SELF_HOSTED:
        return address.machine
    return f"{address.machine}:{address.base.port}"  # perhaps only a gateway


def _check_settings(candidate: Candidate, kind: Kind | None) -> None:
    for name in {"model", "messages"} & candidate.parameters.keys():
        raise UsageError(f"`parameters` can't set `{name}`: the backend and the tasks give it")
    for name in LIMIT_FIELDS:
        limit = candidate.parameters.get(name, 1)
        if type(limit) is not int or limit < 1:
            raise UsageError(f"`{name}` in `parameters` must be a whole number above 0")
    if candidate.provider_order and kind is not OPENROUTER:
        raise UsageError('`provider_order` needs openrouter:MODEL, or server = "openrouter"')

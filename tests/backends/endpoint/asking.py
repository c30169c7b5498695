"""Asking the backend directly, with no engine between."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from pytest_vlm.backends.base import Context, Needs
from pytest_vlm.backends.endpoint import make_backend
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Request, Stopwatch, Visual
from pytest_vlm.core.options import Options
from tests.scripted_server import ScriptedServer

QUESTION = Request(prompt="What is it?", max_tokens=50)


@dataclass
class Bytes:
    """A picture that is already encoded."""

    data: bytes

    def encoded(self, formats):
        return "image/jpeg", self.data


def visual(*files):
    return Visual(tuple(map(Bytes, files)), "key", Path("picture.jpg"))


def backend_for(value, say=lambda line: None, debug=False, **settings):
    candidate = msgspec.convert({"backend": value, **settings}, Candidate)
    return make_backend(candidate, Context(Options(debug=debug), say=say))


@dataclass
class Asked:
    """What came of it. `reply`, `failure` and `watch` are the last request's."""

    server: ScriptedServer
    backend: object = None
    reply: object = None
    failure: Failure | None = None
    watch: Stopwatch | None = None
    said: list = field(default_factory=list)

    @property
    def sent(self):
        return self.server.requests[-1]

    @property
    def bodies(self):
        return [seen.body for seen in self.server.requests]


def ask(script="ok", *requests, pages=None, needs=None, value="openai:model@{url}", **settings):
    with ScriptedServer(script, pages) as server:
        asked = Asked(server)
        value = value.format(url=server.url, port=server.server_port)
        asked.backend = backend_for(value, asked.said.append, **settings)
        asyncio.run(_converse(asked, requests or [QUESTION], needs or Needs()))
    return asked


async def _converse(asked, requests, needs):
    try:
        await asked.backend.open(needs)
    except Failure as failure:
        asked.failure = failure
        return
    for request in requests:
        asked.watch, asked.reply, asked.failure = Stopwatch(), None, None
        try:
            asked.reply = await asyncio.wait_for(asked.backend.generate(request, asked.watch), 20)
        except Failure as failure:
            asked.failure = failure
    await asked.backend.close()

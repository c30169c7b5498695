import asyncio
import socket
import time
from email.utils import formatdate

import pytest
from msgspec.structs import replace

from pytest_vlm.backends.base import Needs
from pytest_vlm.backends.endpoint import backend
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Stopwatch
from tests.backends.endpoint.asking import QUESTION, ask, backend_for, visual
from tests.scripted_server import CUT, Response, ScriptedServer, error, stream, whole

RETRY, STOP, ALONE = (True, False), (False, True), (False, False)
NGINX = Response((b"<html>\n<h1>413 Too Large</h1>",), 413, {"Content-Type": "text/html"})
CASES = {
    "wrong key": (error(401), "auth_error", STOP, "api_key_env"),
    "forbidden": (error(403), "auth_error", STOP, "api_key_env"),
    "gemini's wrong key": (
        whole([{"error": {"code": 400, "message": "API key not valid."}}], 400),
        *("auth_error", STOP, "API key not valid"),
    ),
    "rate limit": (error(429), "rate_limit", RETRY, "--vlm-concurrency"),
    "gemini's rate limit": (
        error(429, "You exceeded your current quota, please check your plan and billing details"),
        *("rate_limit", RETRY, ""),
    ),
    "openai's quota": (error(429, type="insufficient_quota"), "quota_exhausted", STOP, "credit"),
    "spend limit": (error(429, code="project_spend_limit_exceeded"), "quota_exhausted", STOP, ""),
    "no credit": (error(402), "quota_exhausted", STOP, "--vlm-resume"),
    "in-flight budget": (error(402, retry_after=2), "rate_limit", RETRY, ""),
    "anthropic's limit": (
        error(400, "You have reached your specified API usage limits."),
        *("quota_exhausted", STOP, ""),
    ),
    "too large": (error(413), "request_too_large", ALONE, "max_image_side"),
    "too large, as a page": (NGINX, "request_too_large", ALONE, "max_image_side"),
    "over the context": (
        error(400, "request (5000 tokens) exceeds the available context size (4096 tokens)"),
        *("request_too_large", ALONE, "max_image_side"),
    ),
    "bad request": (error(400), "bad_request", ALONE, "--vlm-debug"),
    "fastapi's": (
        whole({"detail": [{"loc": ["body", "x"], "msg": "Extra inputs", "input": "..."}]}, 422),
        *("bad_request", ALONE, "Extra inputs"),
    ),
    "wrong path": (error(404), "bad_request", STOP, "/v1"),
    "wrong model": (error(400, "The model `x` does not exist."), "bad_request", STOP, "name"),
    "pinned to another": (
        whole({"detail": "Server is pinned to 'a'; requested 'b'."}, 400),
        *("bad_request", STOP, "pinned to 'a'"),
    ),
    "no projector": (error(500, "image input is not supported"), "bad_request", ALONE, "images"),
    "server": (error(500), "server_error", RETRY, "scripted failure"),
    "overloaded": (error(529), "server_error", RETRY, ""),
    "conflict": (error(409), "server_error", RETRY, ""),
    "upstream's words": (error(502, metadata={"raw": "no GPU"}), "server_error", RETRY, "no GPU"),
    "gave up": (error(408), "timeout", RETRY, ""),
    "hung up": (stream(CUT), "connection_error", RETRY, "lost the connection"),
}


@pytest.mark.parametrize("case", CASES)
def test_failures_are_typed(case):
    response, kind, handling, words = CASES[case]
    asked = ask(response)
    failure = asked.failure
    assert (failure.kind, (failure.transient, failure.fatal)) == (kind, handling)
    assert words in str(failure)
    assert len(asked.server.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2"}, 2),
        ({"Retry-After": "2", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert ask(whole({}, 429, headers)).failure.retry_after == seconds


def test_retry_after_a_date():
    later = formatdate(time.time() + 1000, usegmt=True)
    assert ask(error(503, retry_after=later)).failure.retry_after == pytest.approx(1000, abs=30)


@pytest.mark.parametrize(
    "response", [error(403, "Your input was flagged"), error(400, code="content_filter")]
)
def test_moderation_is_a_refusal(response):
    assert ask(response).reply.finish_reason == "content_filter"


def test_a_servers_words_become_one_short_plain_line():
    message = str(ask(error(500, "\x1b[31mred\r\n" + "QUJD" * 9000 + " word" * 9000)).failure)
    assert message.isprintable()
    assert len(message) < 600
    assert "QUJD" not in message


def refusal_to_open(url):
    with pytest.raises(Failure) as caught:
        asyncio.run(backend_for(f"openai:model@{url}").open(Needs()))
    assert caught.value.fatal
    return caught.value


def test_a_dead_server_is_fatal():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        failure = refusal_to_open(f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
    assert failure.kind == "connection_error"
    assert "server is running" in str(failure)


def test_a_server_that_never_answers_is_fatal(monkeypatch):
    monkeypatch.setattr(backend, "PREFLIGHT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        failure = refusal_to_open(f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
    assert failure.kind == "timeout"


def test_https_to_a_plain_server_names_the_scheme():
    async def check():
        def refuse(reader, writer):
            writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            writer.close()

        async with await asyncio.start_server(refuse, "127.0.0.1") as server:
            port = server.sockets[0].getsockname()[1]
            await backend_for(f"openai:model@https://127.0.0.1:{port}/v1").open(Needs())

    with pytest.raises(Failure, match="http:// against https://"):
        asyncio.run(check())


def test_a_413_that_comes_before_the_body_is_read():
    async def refuse(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        writer.close()

    async def check():
        async with await asyncio.start_server(refuse, "127.0.0.1") as server:
            endpoint = backend_for(
                f"openai:m@http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            )
            await endpoint.open(Needs())
            try:
                await endpoint.generate(
                    replace(QUESTION, visuals=(visual(bytes(10**7)),)), Stopwatch()
                )
            finally:
                await endpoint.close()

    with pytest.raises(Failure, match="max_image_side"):
        asyncio.run(check())


def test_a_cancelled_request_leaves_the_backend_usable():
    async def check(endpoint):
        await endpoint.open(Needs())
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(endpoint.generate(QUESTION, Stopwatch()), 0.2)
        reply = await endpoint.generate(QUESTION, Stopwatch())
        await endpoint.close()
        return reply.text

    with ScriptedServer([stream(60), "second"]) as server:
        assert asyncio.run(check(backend_for(server.backend))) == "second"

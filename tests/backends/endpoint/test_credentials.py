"""Backends for hosts other than loopback are made here, but never opened."""

import traceback
from base64 import b64encode

import pytest

from pytest_vlm.backends.endpoint import connection
from pytest_vlm.backends.endpoint.address import Address
from pytest_vlm.core.errors import UsageError
from tests.backends.endpoint.asking import ask, backend_for
from tests.scripted_server import Response, ScriptedServer, answer, chunk, error, stream

KEY = "sk-made/up+0123456789"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name in "OPENAI_API_KEY", "OPENROUTER_API_KEY", "MY_KEY":
        monkeypatch.setenv(name, f"{KEY}\n")


@pytest.mark.parametrize(
    ("value", "settings", "sent"),
    [
        ("openai:m", {}, True),
        ("openai:m@https://eu.api.openai.com/v1", {}, True),
        ("openrouter:m", {}, True),
        ("openai:m@http://api.openai.com/v1", {}, False),
        ("openai:m@https://api.openai.com.example/v1", {}, False),
        ("openai:m@https://api.openai.com@example/v1", {}, False),
        ("openai:m@https://example/v1", {"server": "openai"}, False),
        ("openrouter:m@https://example/v1", {}, False),
        ("openai:m@https://example/v1", {"api_key_env": "OPENAI_API_KEY"}, True),
    ],
)
def test_a_vendors_key_goes_to_that_vendor_alone_unless_named(value, settings, sent):
    headers = backend_for(value, **settings).credentials.headers
    assert (headers.get("authorization") == f"Bearer {KEY}") == sent


def test_what_reaches_the_server():
    assert "authorization" not in ask().sent.headers
    assert ask(api_key_env="MY_KEY").sent.headers["authorization"] == f"Bearer {KEY}"
    assert ask(headers={"Api-Key": "${MY_KEY}"}).sent.headers["api-key"] == KEY
    login = ask(value="openai:m@http://me:p%40ss@127.0.0.1:{port}/v1").sent.headers["authorization"]
    assert login == f"Basic {b64encode(b'me:p@ss').decode()}"


def test_a_missing_key_is_named_before_anything_is_sent():
    asked = ask(api_key_env="NO_SUCH_KEY")
    assert (asked.failure.kind, asked.failure.fatal, asked.server.gets) == ("auth_error", True, [])
    assert "NO_SUCH_KEY" in str(asked.failure)


@pytest.mark.parametrize(
    "settings",
    [{"api_key_env": KEY}, {"api_key_env": "gsk_" + "a1" * 20}, {"headers": {"A": f"{KEY}\nB: c"}}],
)
def test_a_misplaced_key_is_not_repeated(settings):
    with pytest.raises(UsageError) as caught:
        backend_for("openai:m", **settings)
    assert KEY not in str(caught.value)
    assert "a1a1" not in str(caught.value)


def test_no_key_follows_a_redirect():
    with ScriptedServer() as other:
        moved = Response((), 307, {"Location": f"{other.url}/chat/completions?key={KEY}"})
        failure = ask(moved, pages={"/v1/models": moved}, api_key_env="MY_KEY").failure
    assert (other.requests, other.gets, failure.fatal) == ([], [], True)
    assert f"{other.url}/chat/completions. " in str(failure)


ECHOES = {
    "error": lambda text: error(401, text),
    "where it is cut short": lambda text: error(500, "x " * 192 + text),
    "in the stream": lambda text: stream({"error": text}),
    "garbled": lambda text: stream(f"data: {text}\n\n".encode()),
    "answer": lambda text: stream(*map(chunk, text), chunk(finish="stop", reasoning=text)),
    "provider": lambda text: stream(chunk("", text) | {"provider": text}),
    "broken header": lambda text: Response((), 200, {f"bad {text}": "header"}),
}
SECRETS = {
    "key": {"api_key_env": "MY_KEY"},
    "header": {"headers": {"X-Token": f"Token {KEY}"}},
    "query": {"value": "openai:m@{url}?key=sk-made%2Fup%2B0123456789"},
    "password": {"value": "openai:m@http://me:sk-made%2Fup+0123456789@127.0.0.1:{port}/v1"},
}


@pytest.mark.parametrize("echo", ECHOES)
@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_that_is_echoed_stays_hidden(secret, echo):
    asked = ask(ECHOES[echo](KEY), debug=True, **SECRETS[secret])
    trace = asked.failure and (traceback.format_exception(asked.failure), asked.failure.reply)
    shown = repr((asked.reply, trace, asked.said, asked.backend.describe()))
    assert "[hidden]" in shown
    assert "sk-made" not in shown


def test_a_half_masked_key_is_hidden_too():
    assert "6789" not in str(ask(error(401, "Incorrect key: sk-made******6789.")).failure)


def test_a_right_answer_is_not_taken_for_a_secret(monkeypatch):
    monkeypatch.setenv("MY_KEY", "EMPTY")
    text = "EMPTY invoices 2024-10-21"
    settings = {
        "headers": {"X-Title": "invoices"},
        "value": "openai:m@{url}?api-version=2024-10-21",
    }
    assert ask(answer(text), api_key_env="MY_KEY", **settings).reply.text == text


def test_a_proxy_is_used_except_for_loopback(monkeypatch):
    with ScriptedServer("proxied") as proxy:
        monkeypatch.setattr(connection, "getproxies", lambda: {"http": proxy.url[:-3]})
        monkeypatch.setattr(connection, "proxy_bypass", lambda host: False)
        assert ask("direct").reply.text == "direct"
        monkeypatch.setattr(Address, "is_loopback", False)
        assert ask("direct").reply.text == "proxied"

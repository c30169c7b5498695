"""What each kind of server is sent."""

import random

import pytest
from msgspec.structs import replace

from pytest_vlm.backends.base import Needs
from pytest_vlm.core.errors import UsageError
from tests.backends.endpoint.asking import QUESTION, ask, backend_for, visual
from tests.scripted_server import answer, error, models

COMMON = {"model", "messages", "stream", "temperature", "stream_options"}
FAST = replace(QUESTION, cold=False)
SCHEMA = {
    "type": "object",
    "properties": {"not": {"type": "integer", "minimum": 0}},
    "required": ["not"],
    "additionalProperties": False,
}
JSON = replace(QUESTION, schema=SCHEMA, wants_json=True)


@pytest.mark.parametrize(
    ("server", "limit", "switches"),
    [
        (None, "max_tokens", set()),
        ("openai", "max_completion_tokens", set()),
        ("vllm", "max_completion_tokens", {"cache_salt"}),
        ("SGLang", "max_completion_tokens", {"cache_salt"}),
        ("llama_cpp", "max_tokens", {"cache_prompt"}),
        ("ollama", "max_tokens", set()),
        ("gemini", "max_tokens", set()),
        ("anthropic", "max_tokens", set()),
        ("transformers serve", "max_tokens", set()),
    ],
)
def test_each_kind_gets_its_own_fields_only(server, limit, switches):
    cold, fast = ask("ok", QUESTION, FAST, server=server).bodies
    assert set(cold) == COMMON | {limit} | switches
    assert set(fast) == COMMON | {limit}
    assert (cold[limit], cold["temperature"], cold["stream"]) == (50, 0, True)


@pytest.mark.parametrize(
    ("entry", "kind"),
    [
        ({"owned_by": "vllm"}, "vllm"),
        ({"owned_by": "sglang"}, "sglang"),
        ({"owned_by": "llamacpp", "status": {"value": "loaded"}}, "llama.cpp"),
        ({"owned_by": "library"}, "ollama"),
        ({"owned_by": "HuggingFaceTB", "status": {"value": "loaded"}}, "transformers"),
        ({"owned_by": "openai"}, "generic"),
    ],
)
def test_the_kind_is_told_from_the_list_of_models(entry, kind):
    assert ask(pages={"/v1/models": models("model", **entry)}).backend.describe()["server"] == kind


def test_vllm_gets_a_fresh_salt_and_fresh_media_ids():
    cold = replace(QUESTION, visuals=(visual(b"same", b"same"),))
    *colds, fast = ask("ok", cold, cold, replace(cold, cold=False), server="vllm").server.requests
    assert len({seen.body["cache_salt"] for seen in colds}) == 2
    assert len({part["uuid"] for seen in colds for part in seen.parts[:2]}) == 4
    assert not any("uuid" in part for part in fast.parts)


@pytest.mark.parametrize(
    ("model", "switched"),
    [("gpt-4o", False), ("gpt-35-turbo", False), ("gpt-5.6-mini", True), ("gpt-6", True)],
)
def test_openais_cache_is_switched_off_where_it_can_be(model, switched):
    body = ask(value=f"openai:{model}@{{url}}", server="openai").sent.body
    assert ("prompt_cache_options" in body) == switched


def test_pictures_come_before_the_question_byte_for_byte():
    large = random.Random(0).randbytes(1_500_001)
    request = replace(QUESTION, system="Be brief.", visuals=(visual(b"a"), visual(large, b"bc")))
    sent = ask("ok", request).sent
    assert sent.body["messages"][0] == {"role": "system", "content": "Be brief."}
    assert (sent.images, sent.prompt) == ([b"a", large, b"bc"], QUESTION.prompt)


def test_parameters_pass_through_and_win():
    asked = ask(parameters={"temperature": 0.7, "top_k": 3, "stream": False})
    assert (asked.sent.body["temperature"], asked.sent.body["top_k"]) == (0.7, 3)
    assert "stream_options" not in asked.sent.body
    assert asked.backend.describe()["decoding"] == "temperature 0.7"


def test_a_limit_in_parameters_is_the_default_and_is_sent_once():
    asked = ask(parameters={"max_completion_tokens": 99})
    assert asked.backend.default_max_tokens == 99
    assert set(asked.sent.body) == COMMON | {"max_completion_tokens"}


@pytest.mark.parametrize(
    ("entry", "limit"),
    [
        ({}, 8192),
        ({"max_model_len": 4096}, 2048),
        ({"meta": {"n_ctx": 131072}}, 8192),
        ({"context_length": 99999, "top_provider": {"max_completion_tokens": 4000}}, 4000),
    ],
)
def test_the_default_limit_fits_the_model(entry, limit):
    assert ask(pages={"/v1/models": models("model", **entry)}).backend.default_max_tokens == limit


def refusing(field, message):
    return lambda seen: error(400, message) if field in seen.body else "ok"


def test_a_refused_temperature_is_dropped_once_and_reported():
    script = refusing("temperature", "Unsupported value: 'temperature' does not support 0")
    asked = ask(script, QUESTION, QUESTION)
    assert ["temperature" in body for body in asked.bodies] == [True, False, False]
    assert asked.backend.describe()["decoding"] == "the server's default sampling"
    assert len(asked.said) == len(asked.backend.describe()["notes"]) == 1


def test_the_users_own_parameter_is_never_dropped():
    asked = ask(refusing("temperature", "bad temperature"), parameters={"temperature": 9})
    assert (asked.failure.kind, len(asked.bodies)) == ("bad_request", 1)


def test_a_field_stays_if_dropping_it_did_not_help():
    asked = ask([error(400, "temperature?"), error(400, "bad picture"), "ok"], QUESTION, QUESTION)
    assert asked.sent.body["temperature"] == 0


def test_the_other_limit_field_is_used_when_the_server_asks():
    script = refusing("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens'.")
    bodies = ask(script, QUESTION, QUESTION).bodies
    assert [body.get("max_completion_tokens") for body in bodies] == [None, 50, 50]


def test_only_the_default_limit_gives_way_to_the_context():
    script = refusing("max_tokens", "This model's maximum context length is 4096 tokens.")
    assert ask(script, replace(QUESTION, max_tokens=8192)).reply.text == "ok"
    assert ask(script, replace(QUESTION, max_tokens=5000)).failure.kind == "request_too_large"


def test_an_ignored_limit_is_reported():
    assert "ignores `max_tokens`" in ask(answer(tokens=(10, 51))).said[0]
    assert not ask(answer(tokens=(10, 50))).said


NATIVE = {
    "type": "json_schema",
    "json_schema": {"name": "answer", "schema": SCHEMA, "strict": True},
}


@pytest.mark.parametrize(
    ("strategy", "server", "expected"),
    [
        ("prompt", "openai", None),
        ("json_object", "openai", {"type": "json_object"}),
        ("native_only", "openai", NATIVE),
        ("native_only", "llama.cpp", NATIVE),
        ("native_preferred", "vllm", NATIVE),
        ("native_preferred", "anthropic", None),
    ],
)
def test_structured_output(strategy, server, expected):
    needs = Needs(json=True, schemas=(SCHEMA,))
    asked = ask("{}", JSON, QUESTION, needs=needs, structured_output=strategy, server=server)
    assert [body.get("response_format") for body in asked.bodies] == [expected, None]


def test_only_native_preferred_falls_back_and_only_for_the_refused_schema():
    script = [error(400, "Invalid schema for response_format"), "{}"]
    other = replace(JSON, schema={"type": "object"})
    asked = ask(script, JSON, JSON, other, structured_output="native_preferred")
    assert ["response_format" in body for body in asked.bodies] == [True, False, False, True]
    assert ask(script, JSON, structured_output="native_only").failure.kind == "bad_request"


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_base_urls_as_people_write_them(ending):
    sent = ask(value=f"openai:@cf/a:b@main@{{url}}{ending}?api-version=1").sent
    assert (sent.path, sent.body["model"]) == ("/v1/chat/completions?api-version=1", "@cf/a:b@main")


@pytest.mark.parametrize(
    ("value", "settings", "words"),
    [
        ("openai:", {}, "model's name"),
        ("openai:http://localhost:1/v1", {}, "model's name"),
        ("openai:m@localhost:1/v1", {}, "must begin with http"),
        ("openai:m@http://localhost:port/v1", {}, "host and port"),
        ("openai:m@http:///v1", {}, "host and port"),
        ("openai:m@http://a..b/v1", {}, "host and port"),
        ("openai:m", {"server": "vlm"}, "did you mean 'vllm'"),
        ("openai:m", {"parameters": {"messages": []}}, "can't set `messages`"),
        ("openai:m", {"parameters": {"max_tokens": "9"}}, "whole number"),
        ("openai:m", {"provider_order": ["a"]}, "openrouter"),
        ("openai:m", {"headers": {"X Y": "z"}}, "bad name"),
    ],
)
def test_bad_settings(value, settings, words):
    with pytest.raises(UsageError, match=words):
        backend_for(value, **settings)

import pytest

from pytest_vlm.backends.base import Needs
from tests.backends.endpoint.asking import ask
from tests.scripted_server import CUT, Response, error, models, stream, whole

TEXT_ONLY = models("model", architecture={"input_modalities": ["text"]})


def refusal(page=None, **settings):
    asked = ask(pages={"/v1/models": page}, **settings)
    assert (asked.failure.fatal, asked.server.requests) == (True, [])
    return str(asked.failure)


def test_a_wrong_model_is_shown_the_nearest():
    assert "lists: model-7b, " in refusal(models("other", "model-7b"))


def test_a_wrong_key():
    assert "api_key_env" in refusal(error(401))


def test_a_model_without_sight_is_refused_only_for_pictures():
    assert "takes no images" in refusal(TEXT_ONLY, needs=Needs(images=True))
    assert ask(pages={"/v1/models": TEXT_ONLY}).reply.text == "ok"


def test_everything_unsupported_is_named_at_once():
    message = refusal(
        models("model", supported_parameters=["temperature", "top_p"]),
        needs=Needs(json=True),
        parameters={"seed": 1, "top_p": 1, "user": "me"},
        structured_output="json_object",
    )
    assert ("`seed`" in message, "`response_format`" in message) == (True, True)
    assert ("top_p" in message, "user" in message) == (False, False)


@pytest.mark.parametrize(
    ("server", "parameter"),
    [("anthropic", "reasoning_effort"), ("ollama", "max_completion_tokens")],
)
def test_a_parameter_that_would_be_ignored(server, parameter):
    assert parameter in refusal(server=server, parameters={parameter: 1})


ROW = {"type": "object", "properties": {"amount": {"type": "number", "minimum": 0}}, "not": {}}
ROWS = {"type": "array", "uniqueItems": True, "items": ROW}


@pytest.mark.parametrize(
    ("server", "named"),
    [
        ("openai", ["root", "`not` at #/items", "additionalProperties", "`required` at #/items"]),
        ("llama.cpp", ["`uniqueItems` at #", "`minimum` at #/items/properties/amount"]),
        ("transformers", ["a JSON schema"]),
    ],
)
def test_schema_keywords_are_named(server, named):
    settings = {"server": server, "needs": Needs(json=True, schemas=(ROWS,))}
    message = refusal(structured_output="native_only", **settings)
    preferred = ask(structured_output="native_preferred", **settings)
    assert [name for name in named if name in message and name in preferred.said[0]] == named
    assert preferred.reply.text == "ok"


@pytest.mark.parametrize(
    "page",
    [
        error(404),
        error(403),
        error(500),
        error(401, "Missing scopes: api.model.read"),
        stream(CUT),
        Response((b"<html>",), 200, {}),
        whole({"data": None}),
        whole({"data": [3, {"id": None}]}),
        models(),
        models("model", architecture=3, pricing={"prompt": "-1"}, max_model_len="many"),
        models("model:latest", owned_by="library"),
        models("models/model"),
        models("*"),
        models("other", aliases=["model"]),
        models("other", status={"value": "unloaded"}),
    ],
)
def test_a_server_that_tells_nothing_against_it_is_asked(page):
    assert ask(pages={"/v1/models": page}, needs=Needs(images=True)).reply.text == "ok"


def test_an_incomplete_list_can_be_set_aside():
    assert ask(pages={"/v1/models": models("other")}, server="generic").reply.text == "ok"


def test_llama_cpp_takes_any_name_so_its_real_model_is_noted():
    page = models("/home/me/real.gguf", owned_by="llamacpp", meta={"n_params": 135_000_000})
    facts = ask(pages={"/v1/models": page}).backend.describe()
    assert facts["notes"] == ["llama.cpp answers with real.gguf, whatever model is named"]
    assert facts["size_b"] == 0.135

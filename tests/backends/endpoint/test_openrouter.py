from msgspec.structs import replace

from pytest_vlm.backends.base import Needs
from pytest_vlm.core.candidate import Price
from tests.backends.endpoint.asking import QUESTION, ask
from tests.scripted_server import DONE, answer, chunk, error, models, stream, usage, whole

FAST = replace(QUESTION, cold=False)


def offer(tag, name, dollars, *parameters):
    return {
        "tag": tag,
        "provider_name": name,
        "pricing": {"prompt": str(dollars / 1e6), "completion": str(2 * dollars / 1e6)},
        "supported_parameters": ["max_tokens", *parameters],
    }


OFFERS = [
    offer("dear", "Dear", 9, "temperature", "structured_outputs"),
    offer("cheap/fp8", "Cheap", 1, "temperature"),
    offer("thinker", "Thinker", 3),
]
PAGES = {"/v1/models/lab/model/endpoints": whole({"data": {"endpoints": OFFERS}})}


def route(script="ok", *requests, pages=PAGES, **settings):
    return ask(script, *requests, pages=pages, value="openrouter:lab/model@{url}", **settings)


def served_by(provider):
    available = [{"provider": "Other", "selected": False}, {"provider": provider, "selected": True}]
    metadata = {"openrouter_metadata": {"endpoints": {"available": available}}}
    return stream(chunk("ok", "stop"), usage(cost=0.01) | metadata, DONE)


def test_the_request_pins_the_provider():
    asked = route(served_by("Cheap"), FAST, provider_order=["cheap/fp8"])
    assert asked.sent.body["provider"] == {
        "order": ["cheap/fp8"],
        "allow_fallbacks": False,
        "data_collection": "deny",
        "require_parameters": True,
    }
    assert asked.sent.headers["x-openrouter-cache"] == "false"
    assert asked.sent.headers["x-openrouter-metadata"] == "enabled"
    assert "stream_options" not in asked.sent.body
    assert (asked.reply.provider, asked.reply.cost_usd, asked.said) == ("Cheap", 0.01, [])
    assert (asked.backend.price, asked.backend.states_cost) == (Price(input=1, output=2), True)


def test_the_defaults_can_be_changed_but_a_timed_request_is_never_cached():
    settings = {"allow_fallbacks": True, "data_collection": "allow", "disable_cache": False}
    own = {"provider": {"zdr": True}}
    fast, cold = route("ok", FAST, QUESTION, parameters=own, **settings).server.requests
    wishes = fast.body["provider"]
    assert (wishes["allow_fallbacks"], wishes["data_collection"]) == (True, "allow")
    assert (wishes["zdr"], wishes["require_parameters"]) == (True, True)
    assert ["x-openrouter-cache" in seen.headers for seen in (fast, cold)] == [False, True]


def test_without_an_order_the_first_provider_to_answer_is_kept():
    asked = route(served_by("Dear"), QUESTION, QUESTION)
    assert [body["provider"]["order"] for body in asked.bodies] == [["cheap/fp8", "dear"], ["dear"]]


def test_a_budget_is_kept_at_the_dearest_price_on_the_route():
    assert route(provider_order=["cheap", "dear"]).backend.price.input == 9


def test_a_change_of_route_is_shown():
    script = [served_by("Cheap"), stream(chunk("ok", "stop") | {"provider": "Dear"})]
    asked = route(script, QUESTION, QUESTION, provider_order=["cheap", "dear"])
    assert asked.backend.describe()["notes"] == ["the route changed from Cheap to Dear"]


def test_a_provider_that_has_left_the_list_is_noted():
    asked = route(provider_order=["gone", "Dear"])
    assert (asked.reply.text, "'gone' in `provider_order`" in asked.said[0]) == ("ok", True)


def test_a_temperature_that_the_provider_lacks_is_not_required():
    asked = route(provider_order=["thinker"])
    assert "temperature" not in asked.sent.body
    assert asked.backend.describe()["decoding"] != "greedy"


def test_only_providers_that_enforce_schemas_are_offered_one():
    native = {"structured_output": "native_only", "needs": Needs(json=True, schemas=({"a": 1},))}
    assert route(**native).sent.body["provider"]["order"] == ["dear"]
    assert "a JSON schema" in str(route(provider_order=["cheap"], **native).failure)


def test_refusals_before_any_request():
    for words, settings in {
        "did you mean 'dear'": {"provider_order": ["deer"]},
        "`seed`": {"parameters": {"seed": 1}},
        "HTTP 401": {"pages": PAGES | {"/v1/key": error(401)}},
        "lab/model-2": {"pages": {"/v1/models": models("lab/model-2")}},
    }.items():
        asked = route(**settings)
        assert words in str(asked.failure)
        assert (asked.failure.fatal, asked.bodies) == (True, [])


def test_a_cache_hit_is_no_timing():
    hit = answer(tokens=(0, 0))
    hit.headers["X-OpenRouter-Cache-Status"] = "HIT"
    assert route(hit).reply.timing == "reused"

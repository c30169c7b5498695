"""No backend is opened here."""

import pytest
from genai_prices import Usage, calc_price

from pytest_vlm.core.candidate import Price
from tests.backends.endpoint.asking import backend_for

GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai"


@pytest.mark.parametrize(
    ("value", "model", "vendor"),
    [
        ("openai:gpt-4o-mini", "gpt-4o-mini", "openai"),
        (f"openai:models/gemini-2.5-pro@{GEMINI}", "gemini-2.5-pro", "google"),
    ],
)
def test_a_vendors_list_price(value, model, vendor):
    price = backend_for(value).price
    listed = calc_price(Usage(input_tokens=1000, output_tokens=100), model, provider_id=vendor)
    assert (1000 * price.input + 100 * price.output) / 1e6 == pytest.approx(
        float(listed.total_price)
    )


@pytest.mark.parametrize(
    "value",
    [
        "openai:no-such-model",
        "openai:gpt-4o-mini@http://localhost:8000/v1",
        "openai:gpt-4o-mini@https://api.openai.com.example/v1",
    ],
)
def test_any_other_price_is_unknown(value):
    assert backend_for(value).price is None


def test_the_candidates_price_wins():
    assert backend_for("openai:gpt-4o-mini", price={"hour": 2}).price == Price(hour=2)


@pytest.mark.parametrize(
    ("host", "settings", "charges"),
    [
        ("localhost:8000", {}, False),
        ("[::1]:8000", {}, False),
        ("192.168.1.5", {}, False),
        ("gpu-box:8000", {"headers": {"X-Title": "mine"}}, False),
        ("localhost", {"api_key_env": "MY_KEY"}, True),
        ("localhost", {"headers": {"Authorization": "Bearer x"}}, True),
        ("localhost", {"price": {"input": 1, "output": 1}}, True),
        ("models.example", {}, True),
    ],
)
def test_what_may_cost_money(host, settings, charges):
    assert backend_for(f"openai:m@http://{host}/v1", **settings).charges == charges


def test_candidates_on_one_machine_take_turns_but_a_vendors_do_not():
    one, same, other = (
        backend_for(f"openai:m@http://{host}/v1").server
        for host in ("localhost:1", "127.0.0.1:1", "localhost:2")
    )
    assert one == same != other
    assert backend_for("openai:m").server is None


def test_model_servers_on_one_machine_take_turns_whatever_their_ports():
    llama = backend_for("openai:m@http://localhost:1/v1", server="llama.cpp")
    assert llama.server == backend_for("openai:m@http://[::1]:2/v1", server="vllm").server

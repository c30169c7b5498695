"""An endpoint and its key, by the preflight that a run makes: no model is asked."""

import asyncio
from collections.abc import Iterator

from pytest_vlm.backends.base import Backend, Needs
from pytest_vlm.core.errors import Failure
from pytest_vlm.operations.doctor.finding import Finding, problem, warning

TOPICS = {"auth_error": "Key", "bad_request": "Model"}


def check_endpoint(backend: Backend) -> Iterator[Finding]:
    try:
        asyncio.run(_preflight(backend))
    except Failure as failure:
        yield problem(TOPICS.get(failure.kind, "Server"), str(failure))
        return
    facts = backend.describe()
    variable = facts.get("key_variable")
    if facts.get("model_listed"):
        context = facts.get("context_tokens")
        yield Finding("Server", f"answers, as the kind '{facts['server']}'")
        yield Finding("Model", "listed" + (f", {context:,} tokens of context" if context else ""))
    else:
        yield warning(
            "Server",
            "answers, but doesn't list the model, so its name and the key are unchecked",
            "check the base URL (most end in /v1), or try one task with --vlm-sample=1",
        )
    yield Finding("Key", f"{variable} is set" if variable else "none is read: see `api_key_env`")
    yield from (warning("Note", note) for note in facts.get("notes", ()))
    yield _check_price(backend)


async def _preflight(backend: Backend) -> None:
    try:
        await backend.open(Needs(images=True, json=True))
    finally:
        await backend.close()


def _check_price(backend: Backend) -> Finding:
    price = backend.price
    if price and price.hour is not None:
        return Finding("Price", f"${price.hour:g} an hour")
    if price:
        return Finding("Price", f"${price.input:g} in, ${price.output:g} out, per million tokens")
    if backend.states_cost:
        return Finding("Price", "stated with each answer")
    if backend.charges:
        return warning("Price", "unknown", "set the candidate's `price` for costs and --vlm-budget")
    return Finding("Price", "none is set, so cost will be unknown")

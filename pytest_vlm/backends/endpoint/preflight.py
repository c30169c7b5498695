"""Checks made before anything is spent, as far as the server tells."""

from collections.abc import Callable
from difflib import get_close_matches
from pathlib import PureWindowsPath
from urllib.parse import quote

from pytest_vlm.backends.base import Needs
from pytest_vlm.backends.endpoint.connection import Connection
from pytest_vlm.backends.endpoint.dialect import LIMIT_FIELDS, Dialect
from pytest_vlm.backends.endpoint.kinds import ANTHROPIC, GENERIC, LLAMA_CPP, OPENROUTER, Kind
from pytest_vlm.backends.endpoint.listing import Listed, find_model, read_listing
from pytest_vlm.backends.endpoint.openrouter import Route, read_offers
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import Failure

NOT_THE_MODELS = {
    *LIMIT_FIELDS,
    *("stream", "stream_options", "user", "metadata", "usage", "session_id", "service_tier"),
    *("provider", "models", "route", "transforms", "plugins", "preset", "cache_control"),
}
"""Parameters that no list of a model's supported ones holds."""


async def find_listed(
    connection: Connection, told: Kind | None, note: Callable[[str], None]
) -> tuple[Kind, Listed]:
    """The kind of server, and what it says of the model."""
    name = connection.address.model
    # Anthropic's list belongs to its own API, which takes the key in another way.
    listing = [] if told is ANTHROPIC else read_listing(await connection.page("models"))
    kind = told or next((m.kind for m in listing if m.kind is not GENERIC), GENERIC)
    if model := find_model(name, listing):
        return kind, model
    if kind is LLAMA_CPP and len(listing) == 1:
        file = connection.quote(PureWindowsPath(listing[0].id).name)  # either kind of slash
        note(f"llama.cpp answers with {file}, whatever model is named")
        return kind, listing[0]
    is_preset = kind is OPENROUTER and "@preset/" in name
    if listing and kind.lists_every_model and told is not GENERIC and not is_preset:
        names = [model.id for model in listing]
        nearest = ", ".join(get_close_matches(name, names, n=5, cutoff=0))
        raise Failure(
            "bad_request",
            f"{connection.address.label} has no model '{name}'. The nearest it lists: "
            f'{connection.quote(nearest)}. If its list is incomplete, set server = "generic"',
            fatal=True,
        )
    return kind, Listed(name)


async def find_offered(connection: Connection, route: Route, needs: Needs) -> Listed:
    """What OpenRouter's providers say of the model. Its lists are open to all, so the key is
    tried on a page of its own.
    """
    name, candidate = connection.address.model, route.candidate
    await connection.page("key")
    offers = read_offers(name, await connection.page(f"models/{quote(name, safe='/:')}/endpoints"))
    if not offers:
        return (await find_listed(connection, OPENROUTER, route.note))[1]
    wanted = ["temperature"]
    if candidate.structured_output != "prompt" and needs.json:
        native = needs.schemas and candidate.structured_output != "json_object"
        wanted.insert(0, "structured_outputs" if native else "response_format")
    return route.choose(offers, [*_model_parameters(candidate), *wanted])


def check_support(dialect: Dialect, needs: Needs) -> None:
    """Names all that the run needs and the server lacks."""
    candidate, model = dialect.candidate, dialect.model
    problems = []
    if needs.images and model.inputs and "image" not in model.inputs:
        remedy = "start it with --mmproj" if dialect.kind is LLAMA_CPP else "choose one that does"
        problems.append(f"the model takes no images: {remedy}")
    lacking = [name for name in _model_parameters(candidate) if not dialect.supports(name)]
    lacking += sorted(dialect.kind.ignored.intersection(LIMIT_FIELDS, candidate.parameters))
    if lacking:
        names = ", ".join(f"`{name}`" for name in lacking)
        problems.append(f"it doesn't support {names}: take that out of `parameters`")
    strategy = candidate.structured_output
    if strategy != "prompt" and (needs.json or needs.schemas):
        schemas = needs.schemas if needs.schemas and strategy != "json_object" else (None,)
        gaps = list(dict.fromkeys(gap for schema in schemas for gap in dialect.lacks(schema)))
        named = ", ".join(gaps[:8]) + (f" and {len(gaps) - 8} more" if len(gaps) > 8 else "")
        if gaps and strategy == "native_preferred":
            dialect.note(f"the server doesn't enforce {named}; the prompt still asks for it")
        elif gaps:
            problems.append(
                f'it doesn\'t support {named}, as structured_output = "{strategy}" needs: '
                'use "native_preferred" or "prompt"'
            )
    if problems:
        raise Failure("bad_request", f"nothing was sent, since {'; '.join(problems)}", fatal=True)


def _model_parameters(candidate: Candidate) -> list[str]:
    return [name for name in candidate.parameters if name not in NOT_THE_MODELS]

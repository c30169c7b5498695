"""What a server says about its models."""

from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct

from pytest_vlm.backends.endpoint.kinds import GENERIC, KINDS, TRANSFORMERS, Kind
from pytest_vlm.backends.endpoint.loose import amount, count, dig, items, texts
from pytest_vlm.core.candidate import Price


class Listed(Struct, frozen=True):
    """One model, or one provider's offer of it. What the server doesn't tell is empty."""

    id: str
    found: bool = False
    aliases: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    context: int | None = None
    max_output: int | None = None
    weights: int | None = None
    price: Price | None = None
    kind: Kind = GENERIC

    @classmethod
    def read(cls, name: str, entry: dict[str, Any]) -> "Listed":
        context = entry.get("max_model_len") or entry.get("context_length")
        return cls(
            name,
            found=True,
            aliases=texts(entry.get("aliases")),
            inputs=texts(dig(entry, "architecture", "input_modalities")),
            parameters=texts(entry.get("supported_parameters")),
            context=count(context or dig(entry, "meta", "n_ctx")),
            max_output=count(dig(entry, "top_provider", "max_completion_tokens"))
            or count(entry.get("max_completion_tokens")),
            weights=count(dig(entry, "meta", "n_params")),
            price=_price(entry.get("pricing")),
            kind=_kind(entry),
        )


def read_listing(page: Any) -> list[Listed]:
    entries = items(page) or items(dig(page, "data"))
    return [
        Listed.read(entry["id"], entry) for entry in entries if isinstance(dig(entry, "id"), str)
    ]


def find_model(name: str, listing: list[Listed]) -> Listed | None:
    """Also as Ollama (`:latest`), Gemini (`models/`) and routers (`:variant`, `*`) list it."""
    for spelling in name, f"{name}:latest", f"models/{name}", name.rpartition(":")[0]:
        for model in listing:
            if spelling == model.id or spelling in model.aliases:
                return model
    return next((m for m in listing if "*" in m.id and fnmatchcase(name, m.id)), None)


def _kind(entry: dict[str, Any]) -> Kind:
    for kind in KINDS:
        if kind.owner and kind.owner == entry.get("owned_by"):
            return kind
    return TRANSFORMERS if dig(entry, "status", "value") in ("loaded", "unloaded") else GENERIC


def _price(pricing: object) -> Price | None:
    """From OpenRouter's USD per token."""
    rates = [amount(dig(pricing, name)) for name in ("prompt", "completion", "input_cache_read")]
    prompt, completion, cached = (rate and round(rate * 1e6, 9) for rate in rates)
    if prompt is None or completion is None:
        return None
    return Price(input=prompt, output=completion, cached_input=cached)

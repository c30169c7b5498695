"""Keeping an OpenRouter candidate on one provider, and noticing when it moves."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_vlm.backends.endpoint.listing import Listed
from pytest_vlm.backends.endpoint.loose import dig, items
from pytest_vlm.core.candidate import Candidate, Price
from pytest_vlm.core.errors import Failure, suggest


class Offer(Struct, frozen=True):
    """One provider's endpoint for the model."""

    tag: str
    provider: str
    model: Listed

    @property
    def names(self) -> tuple[str, ...]:
        return self.tag.lower(), self.tag.lower().partition("/")[0], self.provider.lower()


def read_offers(name: str, page: Any) -> list[Offer]:
    """Cheapest first."""
    shared = {"architecture": dig(page, "data", "architecture")}
    offers = [
        Offer(entry["tag"], str(entry.get("provider_name")), Listed.read(name, shared | entry))
        for entry in items(dig(page, "data", "endpoints"))
        if isinstance(dig(entry, "tag"), str)
    ]
    return sorted(offers, key=lambda offer: (_rate(offer.model.price), offer.tag))


class Route:
    """Without a `provider_order`, providers are offered cheapest first, and the first to answer is
    kept. Only OpenRouter knows which of them `data_collection` rules out.
    """

    def __init__(self, candidate: Candidate, note: Callable[[str], None]) -> None:
        self.candidate, self.note = candidate, note
        self.offers: list[Offer] = []
        self.order = list(candidate.provider_order)
        self.served: str | None = None

    def choose(self, offers: list[Offer], parameters: list[str]) -> Listed:
        """Keeps the offers that support each parameter in turn, where any does, and gives what
        they all support. Preflight then names what is lacking.
        """
        if self.candidate.provider_order:
            offers = self._in_order(offers)
        for parameter in parameters:
            offers = [offer for offer in offers if parameter in offer.model.parameters] or offers
        self.offers = offers
        if not self.candidate.provider_order:
            self.order = [offer.tag for offer in offers]
        models = [offer.model for offer in offers]
        return replace(
            models[0],
            parameters=tuple(
                p for p in models[0].parameters if all(p in m.parameters for m in models)
            ),
            context=min((m.context for m in models if m.context), default=None),
            max_output=min((m.max_output for m in models if m.max_output), default=None),
        )

    @property
    def price(self) -> Price | None:
        """The dearest that may serve, so that a budget holds."""
        offers = [offer for offer in self.offers if offer.provider == self.served] or self.offers
        return max((o.model.price for o in offers if o.model.price), key=_rate, default=None)

    def preferences(self) -> dict[str, Any]:
        own = self.candidate.parameters.get("provider")
        return {
            **({"order": self.order} if self.order else {}),
            "allow_fallbacks": self.candidate.allow_fallbacks,
            "data_collection": self.candidate.data_collection,
            "require_parameters": True,
            **(own if isinstance(own, dict) else {}),
        }

    def headers(self, cold: bool) -> dict[str, str]:
        uncached = {"x-openrouter-cache": "false"} if cold or self.candidate.disable_cache else {}
        return {"x-openrouter-metadata": "enabled"} | uncached

    def observe(self, provider: str | None) -> None:
        if not provider or provider == self.served:
            return
        tags = [offer.tag for offer in self.offers if offer.provider == provider]
        if self.served:
            self.note(f"the route changed from {self.served} to {provider}")
        elif not self.candidate.provider_order:
            self.order = tags or self.order
            self.note(f"served by {provider}; `provider_order` keeps it so from run to run")
        elif self.offers and self.offers[0].provider != provider:
            self.note(f"the route changed from {self.offers[0].provider} to {provider}")
        self.served = provider

    def _in_order(self, offers: list[Offer]) -> list[Offer]:
        """A bare name stands for all of a provider's variants."""
        ordered, unknown = [], []
        for name in self.candidate.provider_order:
            named = [offer for offer in offers if name.lower() in offer.names]
            ordered += named
            if not named:
                hint = suggest(name, (offer.tag for offer in offers))
                unknown.append(f"'{name}' in `provider_order` doesn't serve this model: {hint}")
        if not ordered:
            raise Failure("bad_request", "; ".join(unknown), fatal=True)
        for line in unknown:
            self.note(line)
        return ordered


def _rate(price: Price | None) -> float:
    return (price.input or 0) + (price.output or 0) if price else float("inf")

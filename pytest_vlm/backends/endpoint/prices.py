"""List prices, from the table that ships with genai-prices."""

import re
from datetime import UTC, datetime
from functools import cache

from pytest_vlm.backends.endpoint.address import Address
from pytest_vlm.core.candidate import Price


@cache
def list_price(address: Address) -> Price | None:
    """Only at a vendor's own host: the same model's name elsewhere says nothing of its cost."""
    if address.is_private or address.base.scheme != "https":
        return None
    from genai_prices.data import providers

    host_end = len(f"https://{address.host}")
    for provider in providers:
        match = re.match(provider.api_pattern, address.label)
        if match and match.end() >= host_end:
            name = address.model.lower().removeprefix("models/")
            if model := provider.find_model(name, all_providers=providers):
                prices = model.get_prices(datetime.now(UTC))
                rates = prices.input_mtok, prices.output_mtok, prices.cache_read_mtok
                prompt, output, cached = (_first_tier(rate) for rate in rates)
                if prompt is not None and output is not None:
                    return Price(input=prompt, output=output, cached_input=cached)
    return None


def _first_tier(rate: object) -> float | None:
    return None if rate is None else float(str(getattr(rate, "base", rate)))

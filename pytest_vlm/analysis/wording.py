"""Figures as words, the same in every sentence and table."""

from collections.abc import Sequence
from math import floor, log10


def percent(share: float) -> str:
    """To a tenth, but never rounded to a 0% or 100% that isn't true."""
    if 0.999 < share < 1:
        return "99.9%"
    return "<0.1%" if 0 < share < 0.0005 else f"{share * 100:.1f}".removesuffix(".0") + "%"


def dollars(usd: float) -> str:
    if usd >= 1 or usd <= 0:
        return f"${usd:,.2f}"
    whole, fraction = f"{usd:.{2 - floor(log10(usd))}f}".split(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def duration(ms: float) -> str:
    if ms < 999.5:
        return f"{ms:.1f} ms" if ms < 10 else f"{ms:.0f} ms"
    if ms < 120_000:
        return f"{ms / 1000:.3g} s"
    return f"{ms / 60_000:.0f} min" if ms < 7_200_000 else f"{ms / 3_600_000:.1f} h"


def memory(mib: float) -> str:
    return f"{mib:.0f} MiB" if mib < 1024 else f"{mib / 1024:.2f} GiB"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more

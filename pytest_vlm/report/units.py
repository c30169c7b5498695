"""How figures are written, the same in every view. All of it is ASCII, for any console."""

from collections.abc import Sequence
from math import floor, isinf, log10

ABSENT = "-"


def number(value: float | None, digits: int = 3) -> str:
    """About `digits` significant digits, with no exponent."""
    if value is None:
        return ABSENT
    if value == 0 or not abs(value) < float("inf"):
        return f"{value:g}"
    return f"{value:,.{max(0, digits - 1 - floor(log10(abs(value))))}f}"


def score(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.3f}"


def change(value: float | None) -> str:
    return ABSENT if value is None else f"{round(value, 3) + 0:+.3f}"


def interval(ends: Sequence[float] | None) -> str:
    return ABSENT if ends is None else f"{ends[0]:.2f}-{ends[1]:.2f}"


def change_interval(ends: Sequence[float] | None) -> str:
    return ABSENT if ends is None else f"{change(ends[0])} to {change(ends[1])}"


def percent(share: float | None) -> str:
    """Only none and all are written as 0% and 100%."""
    if share is None:
        return ABSENT
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def duration(ms: float | None) -> str:
    if ms is None:
        return ABSENT
    if isinf(ms):
        return "timeout"
    if ms < 999.5:
        return f"{ms:.{0 if ms >= 10 else 1}f} ms"
    if ms < 120_000:
        return f"{number(ms / 1000)} s"
    return f"{ms / 60_000:.1f} min" if ms < 7_200_000 else f"{ms / 3_600_000:,.1f} h"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    if usd == 0:
        return "$0"
    return f"${usd:,.2f}" if usd >= 1 else f"${number(usd)}"


def memory(mib: float | None) -> str:
    if mib is None:
        return ABSENT
    return f"{mib:.0f} MiB" if mib < 1024 else f"{mib / 1024:.1f} GiB"


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"

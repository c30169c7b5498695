"""Figures for tables, where one may be absent. All of it is ASCII, for any console."""

from collections.abc import Callable, Sequence
from math import floor, log10
from typing import TypeVar

from pytest_vlm.analysis import wording

ABSENT = "-"
Value = TypeVar("Value")


def _optional(write: Callable[[Value], str], absent: str = ABSENT) -> Callable[[Value | None], str]:
    return lambda value: absent if value is None else write(value)


percent = _optional(wording.percent)
duration = _optional(wording.duration)
memory = _optional(wording.memory)
dollars = _optional(wording.dollars, "unknown")


def number(value: float | None) -> str:
    """About three significant digits, with no exponent."""
    if not value:
        return ABSENT if value is None else "0"
    return f"{value:,.{max(0, 2 - floor(log10(abs(value))))}f}"


def score(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.3f}"


def change(value: float) -> str:
    return f"{round(value, 3) + 0.0:+.3f}"  # adding 0.0 turns -0.0 into 0.0


def interval(ends: Sequence[float] | None) -> str:
    return ABSENT if ends is None else f"{ends[0]:.3f}-{ends[1]:.3f}"


def change_interval(ends: Sequence[float]) -> str:
    return f"{change(ends[0])} to {change(ends[1])}"


def seconds(value: float | None) -> str:
    return duration(None if value is None else value * 1000)


def some_or_absent(how_many: int) -> str:
    """For counts that are usually 0, whose column is then left out."""
    return f"{how_many:,}" if how_many else ABSENT

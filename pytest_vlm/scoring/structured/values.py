"""JSON values as JSON means them: true is not 1, and 0.1 is one tenth."""

from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any


def identity(value: Any, text: Callable[[str], str] = str) -> Hashable:
    """Equal for equal values, with strings passed through `text`."""
    if isinstance(value, str):
        return text(value)
    if isinstance(value, bool):
        return (bool, value)
    if isinstance(value, dict):
        return frozenset((name, identity(each, text)) for name, each in value.items())
    if isinstance(value, list | tuple):
        return tuple(identity(each, text) for each in value)
    number: Hashable = value
    return number


def exact(value: Any) -> Any:
    """With each float as the decimal that was written."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else _fraction(value)
    if isinstance(value, dict):
        return {name: exact(each) for name, each in value.items()}
    if isinstance(value, list):
        return [exact(each) for each in value]
    return value


def plain(value: Any, text: Callable[[str], str]) -> Any:
    """With strings passed through `text` and 4.0 as 4, so that equal values encode alike."""
    if isinstance(value, dict):
        return {name: plain(value[name], text) for name in sorted(value)}
    if isinstance(value, list):
        return [plain(each, text) for each in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return text(value) if isinstance(value, str) else value


def _fraction(value: float) -> Fraction:
    return Fraction(Decimal(repr(value)))

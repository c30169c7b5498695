"""JSONLogic's operators that work on values alone, with JavaScript's coercions.

Numbers are integers and fractions, so that 1.1 + 2.2 is 3.3.
"""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import Any

from pytest_vlm.scoring.structured.values import identity
from pytest_vlm.scoring.text import as_text, quoted

Number = int | Fraction

_NUMERAL = re.compile(r"[-+]?(?:\d{1,99}(?:\.\d{0,99})?|\.\d{1,99})(?:[eE][-+]?\d{1,2})?")
_MAX_BITS = 4096


class Undefined(Exception):
    """Why a rule has no value for this answer, as a clause."""


def truthy(value: Any) -> bool:
    return isinstance(value, dict) or bool(value)


def number(value: Any) -> Number:
    if value is None or isinstance(value, int):
        return int(value or 0)
    if isinstance(value, Fraction):
        return value
    if isinstance(value, str) and _NUMERAL.fullmatch(value.strip()):
        return Fraction(value)
    kind = quoted(value) if isinstance(value, str) else "a list or an object"
    raise Undefined(f"it needs a number, and has {kind}")


def text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(text, value))
    if isinstance(value, Fraction) and value.denominator > 1:
        return str(float(value))
    if isinstance(value, dict):
        raise Undefined("it needs a text, and has an object")
    return as_text(value)


def _same(one: Any, other: Any) -> bool:
    return identity(one) == identity(other)


def _alike(one: Any, other: Any) -> bool:
    if None in (one, other) or type(one) is type(other):
        return _same(one, other)
    try:
        return number(one) == number(other)
    except Undefined:
        return False


def _chain(test: Callable[[Any, Any], bool]) -> Callable[..., bool]:
    return lambda *values: all(test(one, other) for one, other in pairwise(values))


def _ordering(test: Callable[[Any, Any], bool]) -> Callable[..., bool]:
    """Two texts compare as texts, which orders ISO dates."""
    return _chain(
        lambda a, b: test(a, b) if type(a) is type(b) is str else test(number(a), number(b))
    )


def _arithmetic(step: Callable[[Number, Number], Number], alone: int) -> Callable[..., Number]:
    def bounded(one: Number, other: Number) -> Number:
        result = step(one, other)
        if max(result.numerator.bit_length(), result.denominator.bit_length()) > _MAX_BITS:
            raise Undefined("its numbers grow too long")
        return result

    def apply(*values: Any) -> Number:
        # {"+": {"map": ...}} sums a list, as in newer JSONLogic.
        values = tuple(values[0]) if len(values) == 1 and isinstance(values[0], list) else values
        return reduce(bounded, map(number, values if len(values) > 1 else (alone, *values)))

    return apply


def _extreme(pick: Callable[[list[Number]], Number]) -> Callable[..., Number | None]:
    return lambda *values: pick(each) if (each := list(map(number, _merge(*values)))) else None


def _merge(*values: Any) -> list[Any]:
    return [each for value in values for each in (value if isinstance(value, list) else [value])]


def _within(needle: Any, haystack: Any) -> bool:
    if isinstance(haystack, str):
        return needle is not None and text(needle) in haystack
    return isinstance(haystack, list) and identity(needle) in map(identity, haystack)


def _substring(value: Any, start: Any, length: Any = None) -> str:
    return text(value)[int(number(start)) :][: None if length is None else int(number(length))]


MANY = 10**6
OPERATORS: dict[str, tuple[Callable[..., Any], int, int]] = {
    # name: function, fewest and most arguments
    "==": (_chain(_alike), 2, MANY),
    "===": (_chain(_same), 2, MANY),
    "!=": (lambda one, other: not _alike(one, other), 2, 2),
    "!==": (lambda one, other: not _same(one, other), 2, 2),
    "<": (_ordering(operator.lt), 2, MANY),
    "<=": (_ordering(operator.le), 2, MANY),
    ">": (_ordering(operator.gt), 2, MANY),
    ">=": (_ordering(operator.ge), 2, MANY),
    "!": (lambda value=None: not truthy(value), 0, 1),
    "!!": (lambda value=None: truthy(value), 0, 1),
    "+": (_arithmetic(operator.add, 0), 0, MANY),
    "-": (_arithmetic(operator.sub, 0), 1, MANY),
    "*": (_arithmetic(operator.mul, 1), 1, MANY),
    "/": (_arithmetic(Fraction, 1), 2, MANY),
    "%": (_arithmetic(lambda a, b: a - b * math.trunc(Fraction(a, b)), 0), 2, MANY),
    "min": (_extreme(min), 1, MANY),
    "max": (_extreme(max), 1, MANY),
    "in": (_within, 2, 2),
    "cat": (lambda *values: "".join(map(text, values)), 0, MANY),
    "substr": (_substring, 2, 3),
    "merge": (_merge, 0, MANY),
}

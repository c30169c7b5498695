"""Numbers as people type them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.notation import CURRENCY, WELL_FORMED
from pytest_vlm.tasks.importers.options import DecimalMark

_UNIT = f"(?:{CURRENCY}|%)"
_SIGN = r"[-+−–]"
_AMOUNT = re.compile(
    rf"(\()?({_SIGN})?\s?{_UNIT}?\s?({_SIGN})?([0-9.,][0-9.,'’\s]{{0,24}}?)([eE][-+][0-9]{{1,2}})?"
    rf"\s?(-)?\s?{_UNIT}?(?(1)\))"
)
_NARROW = str.maketrans("０１２３４５６７８９．，－＋％￥＄", "0123456789.,-+%¥$")
_MOST_DIGITS = 15  # longer ones are codes, and wouldn't survive as floats
_MARKS: tuple[DecimalMark, ...] = (".", ",")


def readings(cell: Any) -> dict[DecimalMark, int | float]:
    """The cell's value under each decimal mark that it fits: none for 007, or for words."""
    if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
        return dict.fromkeys(_MARKS, _plain(Decimal(str(cell))))
    if not isinstance(cell, str) or not (match := _AMOUNT.fullmatch(cell.translate(_NARROW))):
        return {}
    bracket, sign, inner_sign, digits, exponent, trailing = match.groups()
    minus = "-" if bracket or trailing or (sign or inner_sign or "+") != "+" else ""
    if re.match("0[0-9]", digits):
        return {}
    found = {}
    for mark in _MARKS:
        if parts := WELL_FORMED[mark].fullmatch(digits):
            whole = re.sub(r"\D", "", parts[1]) or "0"
            if len(whole) <= _MOST_DIGITS:
                found[mark] = _plain(Decimal(f"{minus}{whole}.{parts[2] or 0}{exponent or ''}"))
    return found


def marks_shown(cells: Iterable[Any]) -> set[DecimalMark]:
    """The marks of the cells that can be read in one way only."""
    return {next(iter(found)) for cell in cells if len(found := readings(cell)) == 1}


def number(cell: Any, mark: DecimalMark | None) -> int | float | None:
    found = readings(cell)
    if len(set(found.values())) < 2:
        return next(iter(found.values()), None)
    if mark is None:
        raise TaskError(
            f"{cell!r} could be {found['.']} or {found[',']}: "
            "give the decimal mark, as --decimal . or --decimal ,"
        )
    return found[mark]


def _plain(value: Decimal) -> int | float:
    return int(value) if value.is_finite() and value == int(value) else float(value)

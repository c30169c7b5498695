"""Dates as people type them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from pytest_vlm.core.errors import TaskError

_SHAPE = re.compile(r"(\w{1,9})[-/., ]+(\w{1,9})[-/., ]+(\w{1,4})(?:[T ]0?0:00(?::00)?Z?)?")
_DIGITS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}
_ONE_WAY = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_YEARS_AHEAD = 15


def readings(cell: Any, given: str | None = None) -> dict[str, date]:
    """The cell's date under each order of day and month that it fits."""
    if isinstance(cell, date) and not isinstance(cell, datetime):
        return dict.fromkeys(_DIGITS, cell)
    found = _text_readings(cell) if isinstance(cell, str) else {}
    if found and "." in cell and given != "mdy":  # with dots, the day nearly always comes first
        return {order: day for order, day in found.items() if order == "dmy"}
    return found


def could_be_code(cell: Any) -> bool:
    """Such as the sort code 20-12-34, or version 1.2.24."""
    return re.fullmatch(r"(?:[0-9]{1,2}[-. ]){2}[0-9]{2}", str(cell)) is not None


def from_serial(cell: Any) -> Any:
    """A date that lost its format shows as the days since Excel's epoch. Else the cell."""
    if re.fullmatch(r"[2-5][0-9]{4}(?:\.0+)?", str(cell)):
        return date(1899, 12, 30) + timedelta(float(cell))
    return cell


def order_shown(cells: Iterable[Any]) -> str | None:
    """The order of the cells that can be read in one way only, if they agree."""
    orders = {next(iter(found)) for cell in cells if len(found := readings(cell)) == 1}
    return orders.pop() if len(orders) == 1 else None


def iso_date(cell: Any, order: str | None, given: str | None, past: bool) -> str | None:
    """`given` is the order that the user gave. `past` is for dates that can't lie ahead."""
    found = readings(cell, given)
    if isinstance(cell, str) and not re.search("[0-9]{4}", cell):
        found = {key: _in_its_century(day, cell, past) for key, day in found.items()}
    if len(set(found.values())) < 2:
        return next((day.isoformat() for day in found.values()), None)
    if order is None:
        raise TaskError(
            f"the date {cell!r} could be {found['dmy']} or {found['mdy']}: give --dates dmy or "
            "--dates mdy, or --dates text to keep dates as they are written"
        )
    return found[order].isoformat()


def _in_its_century(day: date, cell: str, past: bool) -> date:
    """Python reads the years 00 to 68 as 2000 to 2068."""
    today = date.today()
    if past and day > today:
        return day.replace(year=day.year - 100)
    if day.year > today.year + _YEARS_AHEAD:
        raise TaskError(
            f"the date {cell!r} could be in {day.year - 100} or {day.year}: write its year in "
            "full, or give --dates text to keep dates as they are written"
        )
    return day


@lru_cache(maxsize=4096)
def _text_readings(text: str) -> dict[str, date]:
    if not (match := _SHAPE.fullmatch(text)):
        return {}
    parts = re.sub(r"(?<=[0-9])(?:st|nd|rd|th)\b", "", " ".join(match.groups()))
    if day := _parsed(parts, _ONE_WAY):
        return dict.fromkeys(_DIGITS, day)
    return {order: day for order, forms in _DIGITS.items() if (day := _parsed(parts, forms))}


def _parsed(text: str, forms: Iterable[str]) -> date | None:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(text, form).date()
    return None

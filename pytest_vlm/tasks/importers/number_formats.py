"""What a workbook's numbers show: 7 as 007, 0.12 as 12%, and 1.5903 as 1.59.

calamine reads every kind of workbook, and quickly, but gives no number formats.
"""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from io import StringIO
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile, is_zipfile

from pytest_vlm.core.errors import TaskError

Grid = list[list[Any]]
_Formats = Iterator[tuple[int, int, str]]
"""Row, column and Excel's format code."""

_BESIDE_THE_NUMBER = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_FIXED_POINT = re.compile(r"[^0#?.,]*[0#?,]*[0#?](?:\.(?P<decimals>[0#?]*))?[^0#?,]*")
_NOT_GENERAL = re.compile(rb'numFmtId="[1-9]')
_AS_EXCEL_ROUNDS = Context(prec=400, rounding=ROUND_HALF_UP)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_MOST_DECIMALS = 15


def apply_formats(path: Path, name: str, grid: Grid) -> None:
    if not any(_is_number(cell) for cells in grid for cell in cells):
        return
    for row, column, code in _formats(path, name, len(grid), len(grid[0])):
        if row < len(grid) and column < len(grid[row]) and _is_number(grid[row][column]):
            grid[row][column] = _shown(grid[row][column], code)


def _is_number(cell: Any) -> bool:
    return type(cell) in (int, float)


def _shown(value: float, code: str) -> float | str:
    sections = _BESIDE_THE_NUMBER.sub("", code).split(";")
    code = sections[1 if value < 0 and len(sections) > 1 else 0]
    number = Decimal(f"{value:.15g}") * (100 if "%" in code else 1)
    # Exponents, fractions and thousands left off keep the whole value.
    if fixed := _FIXED_POINT.fullmatch(code):
        step = Decimal(10) ** -len(fixed["decimals"] or "")
        number = number.quantize(step, context=_AS_EXCEL_ROUNDS)
    return f"{number:0{len(code)}f}" if re.fullmatch("00+", code) else float(number)


def _formats(path: Path, name: str, height: int, width: int) -> _Formats:
    """By content, since exports often have the wrong extension."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"PK" and is_zipfile(file)
    if not zipped:
        yield from _xls(path, name)
        return
    with ZipFile(path) as parts:
        names = parts.namelist()
        if "xl/workbook.bin" in names:
            raise TaskError(
                f"{path.name} is a binary workbook, whose number formats can't be read, so 19% "
                "would become 0.19: save it as .xlsx or .csv"
            )
        if "content.xml" in names:
            yield from _ods(parts, name, height, width)
        elif "xl/styles.xml" in names and _NOT_GENERAL.search(parts.read("xl/styles.xml")):
            yield from _xlsx(path, name, height)


def _xlsx(path: Path, name: str, height: int) -> _Formats:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        sheet = load_workbook(file, read_only=True, data_only=True)[name]
        sheet.reset_dimensions()  # some exports state a size of one cell
        for row, cells in enumerate(sheet.iter_rows(1, height, 1)):
            for column, cell in enumerate(cells):
                yield row, column, cell.number_format or ""


def _xls(path: Path, name: str) -> _Formats:
    import xlrd  # type: ignore[import-untyped]

    try:
        book = xlrd.open_workbook(path, formatting_info=True, logfile=StringIO())
        sheet = book.sheet_by_name(name)
        for row, column in product(range(sheet.nrows), range(sheet.ncols)):
            key = book.xf_list[sheet.cell_xf_index(row, column)].format_key
            yield row, column, book.format_map[key].format_str or ""
    except Exception as error:  # xlrd raises nearly every kind on an odd file
        raise TaskError(
            f"{path.name} has number formats that can't be read ({error}): save it as .xlsx or .csv"
        ) from None


def _ods(parts: ZipFile, name: str, height: int, width: int) -> _Formats:
    def span(element: Element, what: str, start: int, most: int) -> range:
        repeats = int(element.get(f"{_TABLE}number-{what}-repeated", 1))
        return range(start, min(start + repeats, most))

    chosen, rows = False, range(0)
    with parts.open("content.xml") as file:
        for event, element in iterparse(file, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                chosen = element.get(f"{_TABLE}name") == name
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if chosen:
                    rows, columns = span(element, "rows", rows.stop, height), range(0)
                    for cell in element:
                        columns = span(cell, "columns", columns.stop, width)
                        if code := _ods_code(cell):
                            yield from product(rows, columns, [code])
                element.clear()


def _ods_code(cell: Element) -> str | None:
    """A cell keeps its text as shown, in any locale. This is the format that gives its digits."""
    value, paragraph = cell.get(f"{_OFFICE}value"), cell.find(f"{_TEXT}p")
    if value is None:
        return None
    text = "" if paragraph is None else "".join(paragraph.itertext())
    if re.fullmatch("0[0-9]+", text):
        return "0" * len(text)
    percent = "%" if cell.get(f"{_OFFICE}value-type") == "percentage" else ""
    if digits := re.sub("[^0-9]", "", text):
        for count in range(_MOST_DECIMALS):
            code = f"0.{'0' * count}{percent}"
            shown = f"{_shown(abs(float(value)), code):.{count}f}"
            if shown.replace(".", "").lstrip("0") == digits.lstrip("0"):
                return code
    return percent

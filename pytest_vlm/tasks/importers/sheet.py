"""A sheet as people save it, with titles, gaps and repeated headers -> a table."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.media import is_url
from pytest_vlm.scoring.text import as_text
from pytest_vlm.tasks.importers.columns import is_known_column, is_media_column
from pytest_vlm.tasks.importers.delimited import delimited_lines, delimiter_of
from pytest_vlm.tasks.importers.embedded import Embedded
from pytest_vlm.tasks.importers.finder import Finder, looks_like_media
from pytest_vlm.tasks.importers.options import ImportOptions
from pytest_vlm.tasks.importers.table import Row, Table, refuse_any, some

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SHEETS = (".csv", ".tsv", *WORKBOOKS)

_HEADER_WITHIN = 30
_AROUND = " \t\r\n\xa0\ufeff\u200b"
_Line = tuple[int, list[Any]]


def read_sheet(path: Path, finder: Finder, embedded: Embedded, options: ImportOptions) -> Table:
    if path.suffix.lower() in WORKBOOKS:
        return _worksheet(path, finder, embedded, options)
    delimiter = delimiter_of(path, options.encoding)
    lines = _filled(delimited_lines(path, options.encoding, delimiter), embedded)
    table = _table(path.name, lines, finder)
    # Where the comma is the decimal mark, spreadsheets part cells with something else.
    pictures_within = embedded.folder.exists()
    table.decimal = "." if delimiter == "," or pictures_within else None
    return table


def _worksheet(path: Path, finder: Finder, embedded: Embedded, options: ImportOptions) -> Table:
    from pytest_vlm.tasks.importers.workbook import worksheets

    sheets = {name: _filled(lines, embedded) for name, lines in worksheets(path, options.worksheet)}
    filled = [name for name in sheets if sheets[name]]
    names = [name for name in filled if _first_data(sheets[name], finder) is not None] or filled
    if len(names) > 1:
        raise TaskError(
            f"{path.name} has several worksheets ({some(names, 8)}): choose one with --worksheet"
        )
    table = _table(path.name, sheets[names[0]] if names else [], finder)
    table.decimal = None
    if len(filled) > 1:
        table.name = f"{path.name}, worksheet {names[0]}"
    return table


def _filled(lines: Iterable[_Line], embedded: Embedded) -> list[_Line]:
    cleaned = ((n, [embedded.unpack(_clean(cell)) for cell in cells]) for n, cells in lines)
    return [(number, cells) for number, cells in cleaned if _width(cells)]


def _clean(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.strip(_AROUND)
    if cell.startswith('="') and cell.endswith('"'):  # how exports make Excel keep 007
        cell = cell[2:-1]
    return cell or None


def _width(cells: list[Any]) -> int:
    return len(cells) - cells.count(None)


def _first_data(lines: list[_Line], finder: Finder) -> int | None:
    top = [cells for _, cells in lines[:_HEADER_WITHIN]]
    return next((n for n, cells in enumerate(top) if _is_data(cells, top[:n], finder)), None)


def _is_data(cells: list[Any], above: list[list[Any]], finder: Finder) -> bool:
    if any(map(looks_like_media, cells)):
        return True
    files = [index for index, cell in enumerate(cells) if finder.names_file(cell)]
    if files and not any(map(is_media_column, cells)):
        return True
    # The header `image,total` names a file too, if there is an image.png. But nothing heads it.
    files += (index for index, cell in enumerate(cells) if is_url(as_text(cell)))
    headers = (line for line in above if _width(line) >= min(2, _width(cells)))
    return any(_width(line[index : index + 1]) for line in headers for index in files)


def _header_index(lines: list[_Line], finder: Finder) -> int | None:
    """Of the lines above the data, the last that is most like a header. Titles are narrower."""
    first = _first_data(lines, finder)
    above = [cells for _, cells in lines[: _HEADER_WITHIN if first is None else first]]

    def likeness(index: int) -> tuple[bool, bool, int, int]:
        cells = above[index]
        known = any(map(is_known_column, cells))
        return _width(cells) > 1, known, _width(cells), -index if first is None else index

    return max(range(len(above)), key=likeness, default=None)


def _table(name: str, lines: list[_Line], finder: Finder) -> Table:
    if not lines:
        raise TaskError(f"{name} is empty: give it a header, and a row for each task")
    at = _header_index(lines, finder)
    if at is None:
        raise TaskError(
            f"{name}:{lines[0][0]}: there is no header: add a first row that names the columns, "
            "such as `file` and `answer`"
        )
    header = lines[at][1]
    columns = _column_names(f"{name}:{lines[at][0]}", header)
    rows, problems = [], []
    for number, cells in lines[at + 1 :]:
        place = f"{name}:{number}"
        if cells == header:
            continue
        if _width(cells[max(columns) + 1 :]):
            problems.append(
                f"{place}: more cells than the header has names: name every column, and put "
                "quotes around a value that holds the separator"
            )
        values = {column: cells[i] if i < len(cells) else None for i, column in columns.items()}
        rows.append(Row(place, values))
    refuse_any(problems)
    return Table(name=name, columns=list(columns.values()), rows=rows)


def _column_names(place: str, header: list[Any]) -> dict[int, str]:
    """By position. A column with no name is a margin, or the row numbers that pandas adds."""
    names = {
        index: " ".join(as_text(cell).split())
        for index, cell in enumerate(header)
        if cell is not None and not as_text(cell).startswith("Unnamed: ")
    }
    seen: set[str] = set()
    for name in names.values():
        if name.casefold() in seen:
            raise TaskError(f"{place}: two columns are named {name!r}: rename one")
        seen.add(name.casefold())
    return names or {0: ""}

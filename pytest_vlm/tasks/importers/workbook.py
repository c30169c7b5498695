"""An Excel or OpenDocument workbook -> the lines of cells of its sheets."""

from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from pytest_vlm.core.errors import TaskError, UsageError, suggest
from pytest_vlm.tasks.importers.archive import check_size
from pytest_vlm.tasks.importers.number_formats import apply_formats

MAX_CELLS = 20_000_000

Lines = list[tuple[int, list[Any]]]


def worksheets(path: Path, chosen: str | None) -> Iterator[tuple[str, Lines]]:
    """The chosen sheet, or each that is visible."""
    try:
        if is_zipfile(path):
            with ZipFile(path) as zipped:
                check_size(path, zipped)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if chosen is not None and chosen not in book.sheet_names:
                hint = suggest(chosen, book.sheet_names)
                raise UsageError(f"{path.name} has no worksheet {chosen!r}: {hint}")
            merges = path.suffix.lower() != ".ods"  # of which calamine can't tell them
            visible = SheetVisibleEnum.Visible
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
            for name in [chosen] if chosen is not None else shown:
                sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
                bottom, right = sheet.end or (0, 0)
                if (bottom + 1) * (right + 1) > MAX_CELLS:
                    raise TaskError(
                        f"{path.name}: {name} reaches row {bottom + 1} and column {right + 1}, "
                        f"over the limit of {MAX_CELLS:,} cells: delete what is outside the table"
                    )
                grid: list[list[Any]] = sheet.to_python(False, preserve_errors=True)
                apply_formats(path, name, grid)
                # A cell merged down over several rows holds for each.
                for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or ():
                    for cells in grid[top + 1 : bottom + 1]:
                        cells[left : left + 1] = grid[top][left : left + 1]
                yield name, [(n, list(map(_value, cells))) for n, cells in enumerate(grid, 1)]
    except PasswordError:
        raise TaskError(f"{path.name} needs a password: save a copy without one") from None
    except (CalamineError, BadZipFile, ParseError) as error:
        raise TaskError(
            f"{path.name} can't be read as a workbook ({error}): save it again as .xlsx or .csv"
        ) from None


def _value(cell: Any) -> Any:
    if isinstance(cell, float):
        cell = float(f"{cell:.15g}")  # as Excel shows it: 0.1 + 0.2 is 0.3
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date()
    if isinstance(cell, time) and not cell.second:
        return f"{cell:%H:%M}"
    return getattr(cell, "value", cell)  # an error, such as #REF!, as its text

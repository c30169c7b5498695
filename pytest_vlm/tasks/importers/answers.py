"""A column's cells -> expected values: numbers, dates, text, or an option's letter."""

import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from string import ascii_uppercase
from typing import Any, Literal

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.numerals import in_digits
from pytest_vlm.scoring.text import as_text
from pytest_vlm.tasks.importers import dates, numbers
from pytest_vlm.tasks.importers.columns import Columns, is_text_column
from pytest_vlm.tasks.importers.options import DecimalMark, ImportOptions
from pytest_vlm.tasks.importers.table import Row, Table, as_list, literal, plain_name

Kind = Literal["number", "date", "boolean", "text", "mixed"]

_TEXT_SCORERS = ("exact", "anls", "cer", "vqa", "keywords", "choice")
_CODE = re.compile(r"(?:\b|_)(?:id|no|nr|number|code|zip|postcode|phone|sku|plate)\W*$|#", re.I)
_DATE_NAME = re.compile(r"(?:\b|_)(?:date|datum|fecha)(?:\b|_)", re.IGNORECASE)
_BIRTH = re.compile(r"birth|geburt|naissance|nacimiento|(?:\b|_)(?:born|dob)(?:\b|_)", re.I)
_BOX_NAME = re.compile(r"(?:b|bounding)?box(?:2d)?")
_LEADING_ZERO = re.compile(r"0[0-9]+")
_NO_VALUE = re.compile(r"[-–—?]+|n/?a|none|null|nan|\\N", re.IGNORECASE)
_JSON_START = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')
_SHEET_ERROR = re.compile(r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|N/A|SPILL!|##+)")


class AnswerColumn:
    """Reads one column. A field's column has one kind; answers to different questions don't."""

    def __init__(self, name: str, table: Table, columns: Columns, options: ImportOptions) -> None:
        self.name = name
        self._options = options
        self._serials = bool(_DATE_NAME.search(name)) and not _CODE.search(name)
        self.odd: list[str] = []
        """The rows where a column of numbers or dates holds something else."""
        cells = [self._cell(cell) for cell in table.values(name)]
        self._alone = alone = len(columns.answers) == 1
        self._asked = columns.prompt is not None
        self._all_json = all(isinstance(literal(cell), list | dict) for cell in cells)
        self._own_question = alone and bool(columns.prompt or options.prompt)
        self._transcript = (
            alone and is_text_column(name) and not (self._own_question or options.scorer)
        )
        as_typed = self._transcript or (alone and options.scorer in _TEXT_SCORERS)
        if name in table.classes or as_typed:
            self.kind: Kind = "text"
        elif columns.prompt and alone:
            self.kind = "mixed"
        else:
            # Under the user's own prompt, a date is rewritten only if they ask for that.
            rewrite = options.dates != "text" and (options.dates or not self._own_question)
            self.kind = _kind(name, cells, bool(rewrite), options.dates)
        self._order = options.dates or (dates.order_shown(cells) if self.kind == "date" else None)
        self._mark = options.decimal or self._mark_shown(cells, table, columns)
        # Among answers to all sorts of questions, 1,2 is a list unless the file suggests otherwise.
        self._points_only = self.kind == "mixed" and (options.decimal or table.decimal) == "."

    def _mark_shown(self, cells: list[Any], table: Table, columns: Columns) -> DecimalMark | None:
        if self.kind not in ("number", "mixed") or (self.kind == "mixed" and table.decimal):
            return table.decimal
        marks = numbers.marks_shown(cells) or numbers.marks_shown(
            cell for name in columns.answers for cell in table.values(name)
        )
        return None if len(marks) > 1 else next(iter(marks), table.decimal)

    def expected(self, row: Row) -> Any:
        raw = self._cell(row.cells.get(self.name))
        cell = peoples_answers(raw) if self._asked else literal(raw)
        if isinstance(cell, list):
            if self._transcript and isinstance(raw, str) and not _nested(cell):
                return raw
            return self._list(cell)
        if cell is None or isinstance(cell, dict):
            return cell
        text = as_text(cell)
        if _SHEET_ERROR.fullmatch(text):
            raise TaskError(f"`{self.name}` holds the spreadsheet error {text}: mend the cell")
        if _JSON_START.match(text) and self._options.scorer not in _TEXT_SCORERS:
            raise TaskError(f"`{self.name}` starts as JSON, but isn't valid: mend the cell")
        # Only in a column of amounts are (3) and 3- negative.
        if self.kind == "text" or (self.kind == "mixed" and text.endswith((")", "-"))):
            return text
        if self.kind != "mixed" and _NO_VALUE.fullmatch(text):
            return None
        if self.kind == "boolean":
            return text.lower() == "true"
        if self._points_only and "." not in numbers.readings(cell):
            return text
        if self.kind == "date":
            past = _BIRTH.search(self.name) is not None
            value: Any = dates.iso_date(cell, self._order, self._options.dates, past)
        else:
            value = numbers.number(cell, self._mark)
            # The scorer reads (3.50) as 3.5, and nothing in the user's question asks for -3.5.
            free = self._own_question and not self._options.scorer
            if free and value is not None and self._reply_mark(cell, value) is None:
                return text
        if value is None and self.kind != "mixed":
            self.odd.append(row.place)
        return text if value is None else value

    def scoring(self, row: Row, value: Any) -> dict[str, Any] | None:
        """What the row's scorer needs, where its `expected` alone would imply something else."""
        scorer, cell = self._options.scorer, row.cells.get(self.name)
        if isinstance(value, list) and not scorer and not self._any_of(peoples_answers(cell)):
            names = all(isinstance(each, str) for each in value)
            return {"type": "json", "unordered": ["$"]} if names else {"type": "json"}
        number = self._own_question and scorer in (None, "numeric") and type(value) in (int, float)
        comma = number and self._reply_mark(cell, value) == ","
        return {"type": "numeric", "decimal": ","} if comma else None

    def is_iso_date(self, row: Row) -> bool:
        """Whether `expected` is a date in our spelling, which the question has to ask for."""
        cell = self._cell(row.cells.get(self.name))
        rewritten = self.kind == "date" and dates.readings(cell, self._options.dates)
        return type(cell) is date or bool(rewritten)

    def _reply_mark(self, cell: Any, value: float) -> str | None:
        """The decimal mark under which a reply that repeats the cell is right."""
        if not isinstance(cell, str):
            return self._options.decimal or "."
        marks = (self._mark or ".", ".", ",")
        return next((m for m in marks if list(in_digits(cell, m)) == [Decimal(str(value))]), None)

    def _list(self, cell: list[Any]) -> list[Any] | None:
        box = _BOX_NAME.fullmatch(plain_name(self.name)) and len(cell) == 4 and not _nested(cell)
        if box and self._alone and not self._options.scorer:
            raise TaskError(
                f"`{self.name}` holds a box, which may give corners or a size: give --scorer box "
                "if it is [x1, y1, x2, y2] in pixels, or --scorer json to compare the numbers"
            )
        if self._any_of(cell):
            return [as_text(each) for each in as_list(cell)] or None
        return cell

    def _any_of(self, cell: list[Any]) -> bool:
        """Whether a list gives answers of which any is right, rather than one whole answer."""
        scorer = self._options.scorer
        if not self._alone or _nested(cell) or scorer in ("box", "json", "numeric"):
            return False
        if scorer or plain_name(self.name) == "answers":
            return True
        if self._asked:
            return len(cell) < 2 or any(isinstance(each, str) for each in cell)
        return not self._all_json

    def _cell(self, cell: Any) -> Any:
        return dates.from_serial(cell) if self._serials else cell


def peoples_answers(cell: Any) -> Any:
    """VQAv2 wraps each in {"answer", "answer_confidence", ...}. Else the cell, as a literal."""

    def wrapped(value: Any) -> bool:
        keys = value if isinstance(value, dict) else ()
        return "answer" in keys and all("answer" in str(key) for key in keys)

    cell = literal(cell)
    if isinstance(cell, list) and all(map(wrapped, cell)):
        return [each["answer"] for each in cell]
    return cell["answer"] if wrapped(cell) and isinstance(cell["answer"], list) else cell


def _nested(cell: list[Any]) -> bool:
    return any(isinstance(each, dict | list) for each in cell)


def _kind(name: str, cells: list[Any], rewrite_dates: bool, order: str | None) -> Kind:
    cells = [cell for cell in cells if not _NO_VALUE.fullmatch(as_text(cell))]
    texts = [as_text(cell) for cell in cells]

    def most(read: Callable[[Any], object]) -> bool:
        return 2 * sum(1 for cell in cells if read(cell)) > len(cells)

    if cells and all(text.lower() in ("true", "false") for text in texts):
        return "boolean"
    if _CODE.search(name):
        return "text"
    said = order or _DATE_NAME.search(name) or _BIRTH.search(name)
    dated = rewrite_dates and (said or not all(map(dates.could_be_code, cells)))
    if dated and most(lambda cell: dates.readings(cell, order)):
        return "date"
    padded = any(map(_LEADING_ZERO.fullmatch, texts))
    return "number" if not padded and most(numbers.readings) else "text"


class Choices:
    """Reads a row's options, and its answer as a letter, an option's text or an index."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self._columns = columns.options
        self._answer = next(iter(columns.answers), "")
        self._first_index = self._numbering(table)

    def options(self, row: Row) -> list[str]:
        return [text for text in self._lettered(row) if text]

    def expected(self, row: Row) -> str:
        """The letter of the right option, once empty options are left out."""
        lettered, answer = self._lettered(row), as_text(row.cells.get(self._answer)).strip()
        letter = re.fullmatch(r"\(?([A-Za-z])[.)]?", answer)
        by_letter = ascii_uppercase.find(letter[1].upper()) if letter else len(lettered)
        folded = [text.casefold() for text in lettered]
        if self._first_index is not None and answer.isdecimal():
            index = int(answer) - self._first_index
        elif by_letter < len(lettered) and (answer.isupper() or answer not in lettered):
            index = by_letter
        elif answer in lettered:
            index = lettered.index(answer)
        else:
            index = folded.index(answer.casefold()) if answer.casefold() in folded else -1
        if not 0 <= index < min(len(lettered), len(ascii_uppercase)) or not lettered[index]:
            raise TaskError(
                f"the answer {answer[:60]!r} is none of the options: give its letter or its text"
            )
        return ascii_uppercase[sum(map(bool, lettered[:index]))]

    def _lettered(self, row: Row) -> list[str]:
        cells = [row.cells.get(column) for column in self._columns]
        if len(cells) == 1:
            listed = literal(cells[0])
            if isinstance(listed, str):
                listed = re.split(
                    next((m for m in (r"\|", ";", "\n") if re.search(m, listed)), ","), listed
                )
            cells = list(listed.values()) if isinstance(listed, dict) else as_list(listed)
        return [as_text(cell).strip() for cell in cells]

    def _numbering(self, table: Table) -> int | None:
        """0 or 1 where the answers number the options, and aren't options themselves."""
        rows = [(row.cells.get(self._answer), self._lettered(row)) for row in table.rows]
        rows = [(cell, options) for cell, options in rows if cell is not None and any(options)]
        if not rows or not all(as_text(cell).isdecimal() for cell, _ in rows):
            return None
        if table.typed and all(type(cell) is int and cell < len(options) for cell, options in rows):
            return 0
        if all(as_text(cell) in options for cell, options in rows):
            return None
        if any(int(str(cell)) == 0 for cell, _ in rows):
            return 0
        return 1 if any(int(str(cell)) == len(options) for cell, options in rows) else None

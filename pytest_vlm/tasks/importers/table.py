"""What every source is read into."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from pytest_vlm.core.errors import TaskError
from pytest_vlm.tasks.importers.options import DecimalMark

_SHOWN_PROBLEMS = 10
_LONGEST_LITERAL = 100_000


class Row(NamedTuple):
    place: str
    """`FILE:LINE`, or the file that the row came from."""
    cells: dict[str, Any]
    """Text, a typed value, or a Path for media already found. An empty cell is None."""


class Table(Struct, kw_only=True):
    name: str
    columns: list[str]
    rows: list[Row]
    typed: bool = False
    """A program wrote it: "7" is meant as text, and an empty cell as empty."""
    decimal: DecimalMark | None = "."
    """What the file's form implies, for numbers that could be read either way."""
    classes: dict[str, list[str]] = {}
    """For a column of class labels, all of them."""

    def values(self, column: str) -> list[Any]:
        return [value for row in self.rows if (value := row.cells.get(column)) is not None]


def plain_name(column: object) -> str:
    """`Image File`, `image_file` and `imageFile:` alike."""
    return re.sub(r"[\W_]", "", str(column)).casefold()


def literal(value: Any) -> Any:
    """The list or object that a cell spells in JSON or, as pandas writes it, in Python."""
    if isinstance(value, str) and value[:1] + value[-1:] in ("[]", "{}"):
        for parse in (json.loads, ast.literal_eval)[: 1 + (len(value) < _LONGEST_LITERAL)]:
            try:
                parsed = parse(value)
            except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, Warning):
                continue
            if isinstance(parsed, list | dict):
                return parsed
    return value


def as_list(value: Any) -> list[Any]:
    value = literal(value)
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def some(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def refuse_any(problems: Sequence[str]) -> None:
    if problems:
        more = len(problems) - _SHOWN_PROBLEMS
        raise TaskError(*problems[:_SHOWN_PROBLEMS], *[f"and {more:,} more"][: more > 0])

"""A titled text and table, which the terminal, Markdown and HTML each lay out in their own way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from pytest_vlm.report.text import as_text
from pytest_vlm.report.units import ABSENT

Item = TypeVar("Item")
Tone = Literal["", "good", "bad", "warn"]


@dataclass(frozen=True)
class Section:
    """A part of a report. All of it is shown as plain text: no markup is interpreted.

    Blank lines in `text` start paragraphs. Each row has a value for each of `columns`.
    """

    title: str
    text: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()

    @property
    def paragraphs(self) -> list[str]:
        return [paragraph for paragraph in self.text.split("\n\n") if paragraph.strip()]

    @property
    def wide(self) -> bool:
        """It needs the page's whole width."""
        heading, rows = self.grid()
        widths = (
            max([min(len(label.text), 10), *(len(row[index].text) for row in rows)]) + 3
            for index, label in enumerate(heading)
        )
        return not rows or sum(widths) > 62

    def grid(self) -> tuple[list["Cell"], list[list["Cell"]]]:
        """The heading and rows as cells, all of one length."""
        rows = [[_cell(value) for value in row] for row in self.rows]
        size = max(len(self.columns), max(map(len, rows), default=0))
        rows = [row + [Cell("")] * (size - len(row)) for row in rows]
        labels = [*self.columns, *[""] * (size - len(self.columns))]
        heading = [
            Cell(str(label), figure=any(row[index].figure for row in rows))
            for index, label in enumerate(labels)
        ]
        return heading, rows


@dataclass(frozen=True)
class Cell:
    text: str
    figure: bool = False
    """Aligned right, and never broken across lines."""
    tone: Tone = ""
    shade: float | None = None
    """From 0 to 1, where a view can colour the cell by its value."""
    aside: str = ""
    """Small print, where a view has room for it."""


def figure(text: str, tone: Tone = "") -> Cell:
    return Cell(text, figure=True, tone=tone)


def tabulate(
    title: str,
    key: str,
    items: Iterable[tuple[str, Item]],
    columns: Mapping[str, Callable[[Item], str | Cell]],
    text: str = "",
) -> Section:
    """A row an item. Strings are figures. Columns and rows with nothing to show are left out."""
    rows = [(name, [_figure(value(item)) for value in columns.values()]) for name, item in items]
    rows = [(name, cells) for name, cells in rows if any(cell.text != ABSENT for cell in cells)]
    kept = {
        index: label
        for index, label in enumerate(columns)
        if any(cells[index].text != ABSENT for _, cells in rows)
    }
    table = [[name, *(cells[index] for index in kept)] for name, cells in rows]
    return Section(title, text, [key, *kept.values()], table)


def filled(*sections: Section) -> list[Section]:
    return [section for section in sections if section.rows]


def _figure(value: str | Cell) -> Cell:
    return value if isinstance(value, Cell) else figure(value)


def _cell(value: object) -> Cell:
    match value:
        case Cell():
            return value
        case None:
            return figure(ABSENT)
        case bool():
            return Cell("yes" if value else "no")
        case int():
            return figure(str(value))
        case float():
            return figure(f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}")
    return Cell(as_text(value) if isinstance(value, list | dict) else str(value))

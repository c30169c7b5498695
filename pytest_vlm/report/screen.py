"""Laying text and tables out for a terminal of a given width."""

import sys
import textwrap
from collections.abc import Iterator

from pytest_vlm.analysis.wording import listing
from pytest_vlm.report.section import Section
from pytest_vlm.report.text import clip, display_width, one_line

Line = tuple[str, str]
Column = list[str]

MOST_ROWS = 30
_GAP = "  "
_WIDEST_PROSE = 120
_NARROWEST_NAME = 16


class Screen:
    def __init__(self, width: int, candidates: list[str]) -> None:
        """`candidates` are in the order of their ranks, which stand in for names that don't fit."""
        self.width = width
        self.candidates = candidates
        self.ranks_explained = False
        self.encoding = getattr(sys.stdout, "encoding", None) or "utf-8"

    def prose(self, text: str, style: str = "") -> Iterator[Line]:
        text = self._writable(text)
        room = min(self.width, _WIDEST_PROSE)
        if display_width(text) > len(text):
            room //= 2
        for line in textwrap.wrap(text, room, subsequent_indent=_GAP, break_on_hyphens=False):
            yield line, style

    def section(self, section: Section) -> Iterator[Line]:
        yield from self.prose(section.title, "bold")
        if section.rows:
            yield from ((line.rstrip(), "") for line in self._table(section))
        if len(section.rows) > MOST_ROWS:
            yield f"and {len(section.rows) - MOST_ROWS:,} more, in summary.json", ""
        for paragraph in section.paragraphs:
            yield from self.prose(paragraph)

    def inline(self, section: Section) -> Iterator[Line]:
        """A lone candidate's table, which is one row or one column of figures, as a sentence."""
        heading, rows = section.grid()
        pairs = (
            list(zip(heading, *rows, strict=True))[1:] if heading[0].text == "candidate" else rows
        )
        figures = listing([" ".join(cell.text for cell in pair) for pair in pairs], MOST_ROWS)
        sentences = [f"{figures}."] * bool(rows) + section.paragraphs
        yield from self.prose(" ".join([f"{section.title}:", *sentences]))

    def fits(self, section: Section) -> bool:
        return not section.rows or _width(self._columns(section)) <= self.width

    def _table(self, section: Section) -> list[str]:
        """Names shrink to make room. Columns that still don't fit continue below."""
        names, *others = self._columns(section)
        room = self.width - _width([[""], *others])
        if self._by_candidate(section):
            if self.ranks_explained and room < min(_NARROWEST_NAME, _width([names])):
                names = ["", *(name.partition(" ")[0] for name in names[1:])]
            self.ranks_explained = True
        limit = room if room >= _NARROWEST_NAME else self.width // 2
        first = _padded([_fit(name, limit) for name in names], right=False)
        beside = self.width - display_width(first[0] + _GAP)
        blocks = [first]
        for label, column in zip(section.grid()[0][1:], others, strict=True):
            texts = _padded([_fit(text, beside) for text in column], label.figure)
            if display_width(blocks[-1][0] + _GAP + texts[0]) > self.width:
                blocks.append(first)
            blocks[-1] = [a + _GAP + b for a, b in zip(blocks[-1], texts, strict=True)]
        return [line for block in blocks for line in block]

    def _columns(self, section: Section) -> list[Column]:
        heading, rows = section.grid()
        grid = [[self._writable(cell.text) for cell in row] for row in (heading, *rows[:MOST_ROWS])]
        ranks = {name: f"#{rank}" for rank, name in enumerate(self.candidates, 1)}
        if self._by_candidate(section):
            for texts, row in zip(grid[1:], rows, strict=False):
                texts[0] = f"{ranks.get(row[0].text, '#')} {texts[0]}"
        heads_columns = list(section.columns[-len(ranks) :]) == self.candidates
        if heads_columns and _width(_transposed(grid)) > self.width:
            grid[0][-len(ranks) :] = ranks.values()
        return _transposed(grid)

    def _by_candidate(self, section: Section) -> bool:
        return len(self.candidates) > 1 and section.columns[0] == "candidate"

    def _writable(self, text: str) -> str:
        return one_line(text).encode(self.encoding, "backslashreplace").decode(self.encoding)


def _transposed(grid: list[list[str]]) -> list[Column]:
    return [list(column) for column in zip(*grid, strict=True)]


def _width(columns: list[Column]) -> int:
    return sum(max(map(display_width, column)) + len(_GAP) for column in columns) - len(_GAP)


def _fit(text: str, room: int) -> str:
    if display_width(text) <= room:
        return text
    return clip(text, room if text.isascii() else room // 2)


def _padded(texts: Column, right: bool) -> Column:
    widest = _width([texts])
    spaces = [" " * (widest - display_width(text)) for text in texts]
    return [gap + text if right else text + gap for text, gap in zip(texts, spaces, strict=True)]

"""The summary at the end of a run. The verdict comes last, where the eye lands."""

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from pytest_vlm.analysis import Summary
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.records import Run
from pytest_vlm.report.section import Cell, Section, filled
from pytest_vlm.report.standing import caveats, failed_a_gate, gate_tally, others, ranked, scope
from pytest_vlm.report.tables import decision, quality, resources
from pytest_vlm.report.text import clip, display_width, one_line

Line = tuple[str, str]

MOST_ROWS = 30
MOST_CAUSES = 8
MOST_PAIRS = 3
MOST_PASSED = 4
_GAP = "  "
_WIDEST_PROSE = 120
_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "": ""}


def terminal_summary(run: Run, summary: Summary, width: int) -> list[Line]:
    """Lines no wider than `width`, each with a style: "", "bold", "green", "red" or "yellow"."""
    screen = _Screen(max(width, 40), [name for name, _ in ranked(summary)])
    brief, routes = resources.brief(summary), resources.routes(summary)
    rerouted = any(len(c.providers) > 1 for c in summary.candidates.values())
    sections = filled(
        quality.outcomes(summary, f"Scores: {scope(run, summary)}"),
        quality.by_tag(summary),
        quality.structured(summary),
        quality.field_f1(summary),
        quality.metrics(summary),
        quality.judge(summary),
        quality.perturbations(summary),
        replace(brief, text=f"{brief.text} {resources.spend_sentence(summary)}"),
        resources.projection(summary),
        *([routes] if rerouted else []),
    )
    sections += [*quality.review(summary), *decision.regressions(summary)]
    blocks = [list(screen.section(section)) for section in sections]
    blocks += [list(part(summary, screen)) for part in (_errors, _caveats, _gates, _reasons)]
    blocks.append(list(screen.prose(summary.verdict, "green" if summary.recommended else "bold")))
    return [line for block in blocks if block for line in (("", ""), *block)][1:]


def _errors(summary: Summary, screen: "_Screen") -> Iterator[Line]:
    if summary.errors:
        yield "Errors", "bold"
    for cause in summary.errors[:MOST_CAUSES]:
        whose = f" ({listing(cause.candidates, 3)})" if len(summary.candidates) > 1 else ""
        text = f"{cause.count:,} x {cause.status}{whose}: {clip(cause.message, 600)}"
        yield from screen.prose(text, "red")
    if len(summary.errors) > MOST_CAUSES:
        rest = count(len(summary.errors) - MOST_CAUSES, "other cause")
        yield from screen.prose(f"and {rest}, in summary.json", "red")


def _caveats(summary: Summary, screen: "_Screen") -> Iterator[Line]:
    for caveat in caveats(summary):
        yield from screen.prose(caveat, "yellow")
    if suspects := [suspect.task for suspect in summary.suspect_labels]:
        text = "Every candidate missed these in the same way, so check their labels"
        yield from screen.prose(f"{text}: {listing(suspects, 3)}", "yellow")


def _gates(summary: Summary, screen: "_Screen") -> Iterator[Line]:
    if tally := gate_tally(summary):
        yield tally.text, "bold"
    for gate in summary.gates:
        if gate.status != "passed" or len(summary.gates) <= MOST_PASSED:
            why = gate.message.partition("\n")[0]
            style = _STYLES[decision.GATE_TONES[gate.status]]
            yield from screen.prose(f"{gate.status} {gate.name}: {why}", style)


def _reasons(summary: Summary, screen: "_Screen") -> Iterator[Line]:
    if len(summary.comparisons) <= MOST_PAIRS:
        for pair in summary.comparisons:
            yield from screen.prose(pair.sentence)
    if summary.cascades:
        yield from screen.prose(max(summary.cascades, key=lambda cascade: cascade.score).sentence)
    for name, candidate in others(summary):
        if summary.recommended and not failed_a_gate(name, summary):
            yield from screen.prose(f"{name}: {candidate.verdict}")


class _Screen:
    def __init__(self, width: int, candidates: list[str]) -> None:
        self.width = width
        self.candidates = candidates
        self.numbered = len(candidates) > 3 or sum(len(n) + 2 for n in candidates) > width - 30
        """Names are too wide to head columns, so their ranks do."""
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
        heading, rows = section.grid()
        if rows:
            yield from self._table(heading, rows[:MOST_ROWS])
        if len(rows) > MOST_ROWS:
            yield f"and {len(rows) - MOST_ROWS:,} more, in summary.json", ""
        for paragraph in section.paragraphs:
            yield from self.prose(paragraph)

    def _table(self, heading: list[Cell], rows: list[list[Cell]]) -> Iterator[Line]:
        """Columns that don't fit continue below, beside the first one again."""
        grid = [[self._writable(cell.text) for cell in row] for row in (heading, *rows)]
        if self.numbered and len(self.candidates) > 1:
            self._number(grid, heading, rows)
        columns = [list(column) for column in zip(*grid, strict=True)]
        columns[0] = [_fit(text, self.width // 2 - 2) for text in columns[0]]
        room = self.width - max(map(display_width, columns[0]))
        columns[1:] = [[_fit(text, room - len(_GAP)) for text in column] for column in columns[1:]]
        first, *others = (_pad(c, cell.figure) for c, cell in zip(columns, heading, strict=True))
        blocks = [first]
        for column in others:
            if display_width(blocks[-1][0] + _GAP + column[0]) > self.width:
                blocks.append(first)
            blocks[-1] = [a + _GAP + b for a, b in zip(blocks[-1], column, strict=True)]
        for block in blocks:
            yield from ((line.rstrip(), "") for line in block)

    def _number(self, grid: list[list[str]], heading: list[Cell], rows: list[list[Cell]]) -> None:
        ranks = {name: f"#{rank}" for rank, name in enumerate(self.candidates, 1)}
        if [cell.text for cell in heading[-len(ranks) :]] == self.candidates:
            grid[0][-len(ranks) :] = ranks.values()
        elif heading[0].text == "candidate":
            for texts, row in zip(grid[1:], rows, strict=True):
                texts[0] = f"{ranks[row[0].text]} {texts[0]}"

    def _writable(self, text: str) -> str:
        return one_line(text).encode(self.encoding, "backslashreplace").decode(self.encoding)


def _fit(text: str, room: int) -> str:
    if display_width(text) <= room:
        return text
    return clip(text, room if text.isascii() else room // 2)


def _pad(texts: list[str], right: bool) -> list[str]:
    widest = max(map(display_width, texts))
    spaces = [" " * (widest - display_width(text)) for text in texts]
    return [gap + text if right else text + gap for text, gap in zip(texts, spaces, strict=True)]

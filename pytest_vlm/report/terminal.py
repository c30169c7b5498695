"""The summary at the end of a run. The verdict comes last, where the eye lands."""

from collections.abc import Iterator

from pytest_vlm.analysis import Summary
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.records import Run
from pytest_vlm.report.screen import Line, Screen
from pytest_vlm.report.section import filled
from pytest_vlm.report.standing import (
    failed_a_gate,
    gate_tally,
    hints,
    label_doubt,
    others,
    ranked,
    scope,
)
from pytest_vlm.report.tables import decision, quality, resources
from pytest_vlm.report.text import clip

MOST_CAUSES = 8
MOST_HINTS = 5
MOST_PAIRS = 3
MOST_PASSED = 4
_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "": ""}


def terminal_summary(run: Run, summary: Summary, width: int) -> list[Line]:
    """Lines no wider than `width`, each with a style: "", "bold", "green", "red" or "yellow"."""
    screen = Screen(max(width, 40), [name for name, _ in ranked(summary)])
    title = f"Scores: {scope(run, summary)}"
    scores = [quality.scores(summary, title, with_outcomes=True)]
    if not screen.fits(scores[0]):
        scores = [quality.scores(summary, title, with_outcomes=False), quality.outcomes(summary)]
    brief = resources.brief(summary)
    rerouted = any(len(c.providers) > 1 for c in summary.candidates.values())
    figures = filled(
        quality.structured(summary),
        quality.field_f1(summary),
        quality.metrics(summary),
        quality.judge(summary),
    )
    figures += [brief] if brief.rows or brief.text else []
    figures += filled(resources.projection(summary))
    blocks = [list(screen.section(table)) for table in filled(*scores, quality.by_tag(summary))]
    if len(summary.candidates) == 1:
        blocks.append([line for section in figures for line in screen.inline(section)])
        figures = []
    sections = figures + filled(quality.perturbations(summary))
    sections += [resources.routes(summary)] if rerouted else []
    sections += [*quality.review(summary), *decision.regressions(summary)]
    blocks += [list(screen.section(section)) for section in sections]
    blocks += [list(part(summary, screen)) for part in (_errors, _caveats, _gates, _reasons)]
    won = summary.recommended and len(summary.candidates) > 1
    blocks.append(list(screen.prose(summary.verdict, "green" if won else "bold")))
    return [line for block in blocks if block for line in (("", ""), *block)][1:]


def _errors(summary: Summary, screen: Screen) -> Iterator[Line]:
    if summary.errors:
        yield "Errors", "bold"
    for cause in summary.errors[:MOST_CAUSES]:
        whose = f" ({listing(cause.candidates, 3)})" if len(summary.candidates) > 1 else ""
        text = f"{cause.count:,} x {cause.status}{whose}: {clip(cause.message, 600)}"
        yield from screen.prose(text, "red")
    if len(summary.errors) > MOST_CAUSES:
        rest = count(len(summary.errors) - MOST_CAUSES, "other cause")
        yield from screen.prose(f"and {rest}, in summary.json", "red")


def _caveats(summary: Summary, screen: Screen) -> Iterator[Line]:
    for caveat in [*summary.notes, *hints(summary)[:MOST_HINTS]]:
        yield from screen.prose(caveat, "yellow")
    if suspects := [suspect.task for suspect in summary.suspect_labels]:
        yield from screen.prose(f"{label_doubt(summary)}: {listing(suspects, 3)}", "yellow")


def _gates(summary: Summary, screen: Screen) -> Iterator[Line]:
    if tally := gate_tally(summary):
        yield tally.text, "bold"
    for gate in summary.gates:
        if gate.status != "passed" or len(summary.gates) <= MOST_PASSED:
            why = gate.message.partition("\n")[0]
            style = _STYLES[decision.GATE_TONES[gate.status]]
            yield from screen.prose(f"{gate.status} {gate.name}: {why}", style)


def _reasons(summary: Summary, screen: Screen) -> Iterator[Line]:
    if len(summary.comparisons) <= MOST_PAIRS:
        for pair in summary.comparisons:
            yield from screen.prose(pair.sentence)
    if summary.cascades:
        yield from screen.prose(max(summary.cascades, key=lambda cascade: cascade.score).sentence)
    for name, candidate in others(summary):
        if summary.recommended and not failed_a_gate(name, summary):
            yield from screen.prose(f"{name}: {candidate.verdict}")

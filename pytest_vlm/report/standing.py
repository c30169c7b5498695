"""Where each candidate stands, and the few lines that open every report."""

import re
from collections import Counter

from pytest_vlm.analysis import CandidateSummary, Percentiles, Summary
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.records import Run
from pytest_vlm.report import units
from pytest_vlm.report.section import Cell

SERIES = 8
"""How many colours the stylesheet has for candidates."""


def ranked(summary: Summary) -> list[tuple[str, CandidateSummary]]:
    """The best score first; ties and unscored candidates stay in the order given."""
    return sorted(
        summary.candidates.items(), key=lambda item: 1 if item[1].score is None else -item[1].score
    )


def series(summary: Summary) -> dict[str, int]:
    """Each candidate's colour, which doesn't change with its rank."""
    return {name: index % SERIES for index, name in enumerate(summary.candidates)}


def standing(name: str, summary: Summary) -> Cell:
    if name == summary.recommended:
        alone = len(summary.candidates) == 1
        return Cell("only candidate") if alone else Cell("recommended", tone="good")
    if failed_a_gate(name, summary):
        return Cell("failed a gate", tone="bad")
    if not summary.candidates[name].eligible:
        return Cell("not eligible", tone="warn")
    return Cell("on the frontier" if name in summary.pareto else "off the frontier")


def failed_a_gate(name: str, summary: Summary) -> bool:
    return any(gate.candidate == name and gate.met is False for gate in summary.gates)


def gate_tally(summary: Summary) -> Cell | None:
    if not summary.gates:
        return None
    statuses = Counter(gate.status for gate in summary.gates)
    counts = ", ".join(
        f"{statuses[status]} {status}"
        for status in ("failed", "passed", "skipped")
        if statuses[status]
    )
    if not summary.passed:
        return Cell(f"Gates: {counts}", tone="bad")
    return Cell(f"Gates: {counts}", tone="good" if statuses["passed"] else "warn")


def scope(run: Run, summary: Summary) -> str:
    options = run.manifest.options
    parts = [count(summary.tasks, "task"), count(len(summary.candidates), "candidate")]
    if options.repetitions > 1:
        parts.append(count(options.repetitions, "repetition"))
    parts.append("fast mode" if options.fast else "measure mode")
    if not summary.complete:
        parts.append("incomplete")
    return ", ".join(parts)


def caveats(run: Run, summary: Summary) -> list[str]:
    """What a reader must know: of the figures, and of how the run was resumed, merged or joined."""
    return [*summary.notes, *run.manifest.notes]


def label_doubt(summary: Summary) -> str:
    tasks = count(len(summary.suspect_labels), "task")
    return f"Every candidate missed {tasks} in the same way, by a wrong label or a shared weakness"


def hints(summary: Summary) -> list[str]:
    """Each kind of hint once, in the words and figures of the best candidate that it is about."""
    kinds: dict[str, dict[str, str]] = {}
    for name, candidate in ranked(summary):
        for hint in candidate.hints:
            kinds.setdefault(re.sub(r"[\d,]+( [a-z]+)?", "", hint), {}).setdefault(name, hint)
    if len(summary.candidates) == 1:
        return [hint for about in kinds.values() for hint in about.values()]
    return [
        f"{name}: {about[name]}" + (f" Likewise {listing(rest, 2)}." if rest else "")
        for about in kinds.values()
        for name, *rest in [list(about)]
    ]


def percentile(times: Percentiles, value: float | None) -> str:
    return "timeout" if value is None and times.timeouts else units.duration(value)


def timing(times: Percentiles) -> str:
    """Every latency figure says its kind and count."""
    return f"{times.count:,} {times.timing}" if times.count else units.ABSENT


def item_cost(candidate: CandidateSummary) -> str:
    mark = "~" if candidate.cost_source == "estimated" else ""
    return mark + units.dollars(candidate.cost_per_item)


def cost_note(summary: Summary) -> str:
    estimated = any(c.cost_source == "estimated" for c in summary.candidates.values())
    return "~ marks an estimated cost." if estimated else ""


def grounds(summary: Summary) -> str:
    """The verdict, less what the headline has just said."""
    for said in (f"{summary.recommended} is recommended: ", "No candidate is recommended: "):
        if len(summary.candidates) > 1 and summary.verdict.startswith(said):
            return summary.verdict[len(said)].upper() + summary.verdict[len(said) + 1 :]
    return summary.verdict


def others(summary: Summary) -> list[tuple[str, CandidateSummary]]:
    """The candidates that the verdict doesn't speak of, each with a reason of its own."""
    if len(summary.candidates) == 1:
        return []
    return [(name, its) for name, its in ranked(summary) if name != summary.recommended]


def headline(summary: Summary) -> str:
    if len(summary.candidates) == 1:
        ((name, alone),) = summary.candidates.items()
        scored = f"scores {units.score(alone.score)}" if alone.score is not None else "has no score"
        return f"{name} {scored}"
    return f"Recommended: {summary.recommended}" if summary.recommended else "No recommendation"

"""The evidence for the verdict: candidates, gates, the baseline, pairs and fallbacks."""

from pytest_vlm.analysis import Comparison, Summary
from pytest_vlm.analysis.summary import Change, Regression
from pytest_vlm.report import units
from pytest_vlm.report.section import Cell, Section, Tone, figure, tabulate
from pytest_vlm.report.standing import cost_note, item_cost, percentile, ranked, timing

GATE_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "skipped": "warn"}


def overview(summary: Summary) -> Section:
    return tabulate(
        "Candidates",
        "candidate",
        ranked(summary),
        {
            "score": lambda c: units.score(c.score),
            "95% interval": lambda c: units.interval(c.score_ci),
            "tasks": lambda c: f"{c.tasks:,}",
            "correct": lambda c: units.percent(c.correct_rate),
            "errors": lambda c: figure(units.percent(c.error_rate), "bad" if c.error_rate else ""),
            "latency p50": lambda c: percentile(c.latency_ms, c.latency_ms.p50),
            "latency p95": lambda c: percentile(c.latency_ms, c.latency_ms.p95),
            "timings": lambda c: timing(c.latency_ms),
            "memory": lambda c: units.memory(c.peak_memory_mib),
            "cost/item": item_cost,
        },
        cost_note(summary),
    )


def gates(summary: Summary) -> Section:
    order = ["failed", "skipped", "passed"]
    rows = [
        [
            gate.gate,
            gate.candidate,
            Cell(gate.status, tone=GATE_TONES[gate.status]),
            gate.message.partition("\n")[0],
        ]
        for gate in sorted(summary.gates, key=lambda gate: order.index(gate.status))
    ]
    return Section("Gates", "", ["gate", "candidate", "result", "why"], rows)


def regressions(summary: Summary) -> list[Section]:
    return [_regression(name, regression) for name, regression in summary.regressions.items()]


def _regression(name: str, regression: Regression) -> Section:
    def change(item: Change) -> Cell:
        text = units.change(item.after - item.before)
        return figure(f"regressed {text}", "bad") if item.regressed else figure(text)

    return tabulate(
        f"{name} against the baseline's {regression.baseline_candidate}",
        "tasks",
        [(item.tag or "(all)", item) for item in regression.changes],
        {
            "paired": lambda item: f"{item.tasks:,}",
            "before": lambda item: units.score(item.before),
            "after": lambda item: units.score(item.after),
            "change": change,
            "lost": lambda item: f"{item.lost:,}",
            "won": lambda item: f"{item.won:,}",
        },
        "\n\n".join(regression.particulars()),
    )


def pairs(summary: Summary) -> Section:
    ranks = {name: rank for rank, (name, _) in enumerate(ranked(summary))}
    rows = [
        [
            pair.a,
            pair.b,
            figure(units.change(pair.difference), "good" if pair.significant else ""),
            figure(units.change_interval(pair.difference_ci)),
            figure(f"{pair.a_wins:,} / {pair.b_wins:,}"),
            _finding(pair),
        ]
        for pair in sorted(summary.comparisons, key=lambda pair: (ranks[pair.a], ranks[pair.b]))
    ]
    columns = ["candidate", "against", "lead", "95% interval", "won / lost", "finding"]
    text = (
        "On the same tasks. The finding is corrected for the number of pairs; the interval isn't."
    )
    return Section("Head to head", text, columns, rows)


def _finding(pair: Comparison) -> str:
    if pair.significant:
        return "a real lead"
    needed = f"; about {pair.tasks_needed:,} tasks would" if pair.tasks_needed else ""
    return f"the data can't tell them apart{needed}"


def cascades(summary: Summary) -> Section:
    return tabulate(
        "With a fallback",
        "ask first",
        [(cascade.first, cascade) for cascade in summary.cascades],
        {
            "fall back to": lambda cascade: Cell(cascade.fallback),
            "falls back": lambda cascade: units.percent(cascade.fallback_rate),
            "score": lambda cascade: units.score(cascade.score),
            "95% interval": lambda cascade: units.interval(cascade.score_ci),
            "cost/item": lambda cascade: units.dollars(cascade.cost_per_item),
        },
        "The second candidate is asked only after an error, or invalid JSON, schema or rules, "
        "all of which show without the answer key.",
    )

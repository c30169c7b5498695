"""What the answers took: time, memory and money."""

from functools import partial

from pytest_vlm.analysis import CandidateSummary, Spend, Summary
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.report import units
from pytest_vlm.report.section import Cell, Section, tabulate
from pytest_vlm.report.standing import cost_note, item_cost, percentile, ranked, timing

PURPOSES = {
    "measured": "measured",
    "warmup": "warm-ups",
    "retry": "retries",
    "judge": "judge",
    "time_sample": "time sample",
    "perturbed": "perturbed",
    "ask": "vlm.ask",
    "skipped": "skipped tests",
}


def brief(summary: Summary) -> Section:
    """What fits a terminal's line."""
    figures = summary.candidates.values()
    priced = any(c.cost_per_item is not None for c in figures)
    topics = {
        "latency": any(c.latency_ms.count for c in figures) or _untimed(summary),
        "memory": any(c.peak_memory_mib for c in figures),
        "cost": has_costs(summary),
    }
    title = ", ".join(topic for topic, shown in topics.items() if shown)
    return tabulate(
        " and ".join(title.rsplit(", ", 1)).capitalize(),
        "candidate",
        ranked(summary),
        {
            "p50": lambda c: percentile(c.latency_ms, c.latency_ms.p50),
            "p95": lambda c: percentile(c.latency_ms, c.latency_ms.p95),
            "TTFT": lambda c: percentile(c.ttft_ms, c.ttft_ms.p50),
            "tok/s": lambda c: units.number(c.tokens_per_second),
            "timings": lambda c: timing(c.latency_ms),
            "memory": lambda c: units.memory(c.peak_memory_mib),
            "cost/item": lambda c: item_cost(c) if priced else units.ABSENT,
        },
        " ".join([cost_note(summary), spend_sentence(summary), _untimed(summary)]).strip(),
    )


def has_costs(summary: Summary) -> bool:
    return any(
        c.cost_per_item is not None or c.spend.known_usd for c in summary.candidates.values()
    )


def _untimed(summary: Summary) -> str:
    """Why a fast run has no latencies."""
    candidates = ranked(summary)
    names = [n for n, c in candidates if not c.latency_ms.count and (c.cached or c.kind == "local")]
    if not any(summary.candidates[name].error_rate not in (None, 1) for name in names):
        return ""
    return (
        f"No latency for {listing(names, 3)}, as batched or cached work isn't timed: "
        "--vlm-time-sample=N adds true timings."
    )


def times(summary: Summary) -> Section:
    def after_reasoning(c: CandidateSummary) -> str:
        same = c.answer_ttft_ms.p50 == c.ttft_ms.p50
        return units.duration(None if same else c.answer_ttft_ms.p50)

    return tabulate(
        "Time",
        "candidate",
        ranked(summary),
        {
            "latency p50": lambda c: percentile(c.latency_ms, c.latency_ms.p50),
            "latency p95": lambda c: percentile(c.latency_ms, c.latency_ms.p95),
            "TTFT p50": lambda c: percentile(c.ttft_ms, c.ttft_ms.p50),
            "TTFT p95": lambda c: percentile(c.ttft_ms, c.ttft_ms.p95),
            "answer starts p50": after_reasoning,
            "timings": lambda c: timing(c.latency_ms),
            "timeouts": lambda c: units.some_or_absent(c.latency_ms.timeouts),
            "retries": lambda c: units.some_or_absent(c.retries),
            "cached": lambda c: units.some_or_absent(c.cached),
            "items/s": lambda c: units.number(c.items_per_second),
            "loading": lambda c: units.seconds(round(c.load_seconds or 0, 1) or None),
        },
        _untimed(summary),
    )


def efficiency(summary: Summary) -> Section:
    return tabulate(
        "Efficiency, by hardware",
        "candidate",
        by_hardware(summary),
        {
            "hardware": lambda c: Cell(c.hardware or units.ABSENT),
            "size": lambda c: f"{c.size_b:.3g}B" if c.size_b else units.ABSENT,
            "tokens/s": lambda c: units.number(c.tokens_per_second),
            "tokens in": lambda c: units.number(c.input_tokens),
            "tokens out": lambda c: units.number(c.output_tokens),
            "characters": lambda c: units.number(c.response_chars),
            "score per second": lambda c: units.number(c.score_per_second),
            "score per billion": lambda c: units.number(c.score_per_billion),
        },
        "Tokens and characters are means per answer.",
    )


def by_hardware(summary: Summary) -> list[tuple[str, CandidateSummary]]:
    return sorted(ranked(summary), key=lambda item: item[1].hardware or "")


def spend(summary: Summary) -> Section:
    def part(split: str, key: str, paid: Spend) -> str:
        amount = getattr(paid, split).get(key)
        return units.ABSENT if amount is None else units.dollars(amount)

    rows = [(name, c.spend) for name, c in ranked(summary)]
    if not any(paid.by_source for _, paid in rows):
        return Section("Spend")
    text = spend_sentence(summary)
    if any(c.kind == "replay" for c in summary.candidates.values()):
        text += " A replay's row is what its answers cost when they were recorded."
    return tabulate(
        "Spend",
        "candidate",
        rows,
        {
            "total": _total,
            **{source: partial(part, "by_source", source) for source in ("actual", "estimated")},
            **{label: partial(part, "by_purpose", key) for key, label in PURPOSES.items()},
            "unpriced": lambda paid: units.some_or_absent(paid.unknown_attempts),
        },
        text,
    )


def spend_sentence(summary: Summary) -> str:
    """The whole run's spend, by source and by purpose. Empty if nothing is known to be spent."""
    paid = summary.spend
    if not paid.known_usd:
        return ""
    purposes = {PURPOSES.get(purpose, purpose): usd for purpose, usd in paid.by_purpose.items()}
    splits = [
        ", ".join(f"{key} {units.dollars(usd)}" if split[1:] else key for key, usd in split)
        for split in (list(paid.by_source.items()), list(purposes.items()))
    ]
    if paid.unknown_attempts:
        splits.append(f"{count(paid.unknown_attempts, 'attempt')} of unknown cost")
    return f"This run spent {_total(paid)} ({'; '.join(splits)})."


def _total(paid: Spend) -> str:
    if paid.total_usd is None and paid.known_usd:
        return f"at least {units.dollars(paid.known_usd)}"
    return units.dollars(paid.total_usd)


def projection(summary: Summary) -> Section:
    return tabulate(
        "The whole run, projected from this sample",
        "candidate",
        [(name, c.projection) for name, c in ranked(summary) if c.projection],
        {
            "tasks": lambda whole: f"{whole.tasks:,}",
            "time": lambda whole: units.seconds(whole.seconds),
            "cost": lambda whole: units.dollars(whole.cost_usd),
        },
    )


def routes(summary: Summary) -> Section:
    rows = [
        [
            name,
            Cell("changed", tone="warn") if len(c.providers) > 1 else "steady",
            ", ".join(f"{provider} ({answers:,})" for provider, answers in c.providers.items()),
        ]
        for name, c in ranked(summary)
        if c.providers
    ]
    return Section("Providers", "", ["candidate", "route", "served by (answers)"], rows)

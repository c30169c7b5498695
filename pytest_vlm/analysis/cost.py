"""What answers cost, what a run spent, and what the whole of a pilot would."""

from collections import defaultdict
from collections.abc import Iterable
from math import fsum

from pytest_vlm.analysis.answers import Answers
from pytest_vlm.analysis.figures import Projection, Spend
from pytest_vlm.analysis.timing import busy_seconds
from pytest_vlm.core.exchange import CostSource
from pytest_vlm.core.record import Record

CUT_SHORT = frozenset(("timeout", "broken_stream", "uncertain", "worker_crash"))
"""Failures that may have been billed in full, though no cost came back."""
_MAY_BE_BILLED = CUT_SHORT | {"ok", "scoring_error"}


def cost_of(record: Record) -> float | None:
    """None if unknown. A request that was never sent, or was turned away, cost nothing."""
    if record.cost_usd is not None:
        return record.cost_usd
    return None if record.attempt and record.status in _MAY_BE_BILLED else 0.0


def cost_per_item(answers: Answers) -> tuple[float | None, CostSource]:
    """Unknown if any answer's is. Errors add what they cost, but are no items to share it."""
    if not answers.answered or any(record.cost_usd is None for record in answers.answered):
        return None, "unknown"
    retries = [r for r in answers.attempts if r.phase == "measure" and not r.final and r.cost_usd]
    paid = [r for r in answers.measured if r.status == "ok" or r.cost_usd] + retries
    estimated = any(record.cost_source == "estimated" for record in paid)
    total = fsum(record.cost_usd or 0.0 for record in paid)
    return _tidy(total / len(answers.answered)), "estimated" if estimated else "actual"


def spend(candidates: Iterable[Answers], replayed: bool = True) -> Spend:
    """`replayed` counts what replayed answers cost when they were recorded."""
    by_source: dict[str, list[float]] = defaultdict(list)
    by_purpose: dict[str, list[float]] = defaultdict(list)
    unknown = 0
    for answers in candidates:
        counted = set(map(id, answers.counted))
        replay = answers.entry.kind == "replay"
        purposes = [
            (record, _purpose(record, id(record) in counted)) for record in answers.attempts
        ]
        for record, purpose in purposes + [(record, "skipped") for record in answers.skipped]:
            if record.cached or (replay and not replayed and record.phase != "judge"):
                continue
            if record.cost_usd is None:
                unknown += cost_of(record) is None
                continue
            source = "estimated" if record.cost_source == "estimated" else "actual"
            by_source[source].append(record.cost_usd)
            by_purpose[purpose].append(record.cost_usd)
    known = _tidy(fsum(cost for costs in by_source.values() for cost in costs))
    return Spend(
        total_usd=None if unknown else known,
        known_usd=known,
        unknown_attempts=unknown,
        by_source={name: _tidy(fsum(by_source[name])) for name in sorted(by_source)},
        by_purpose={name: _tidy(fsum(by_purpose[name])) for name in sorted(by_purpose)},
    )


def total_cost(records: Iterable[Record]) -> float | None:
    costs = [cost_of(record) for record in records]
    return None if None in costs else _tidy(fsum(cost or 0.0 for cost in costs))


def projection(answers: Answers) -> Projection | None:
    """A pilot's time and cost, scaled to all the tasks it was drawn from."""
    manifest = answers.run.manifest
    if not manifest.options.sample or not answers.answered:
        return None
    items = manifest.population * manifest.options.repetitions
    per_task = [r for r in answers.attempts if r.phase in ("measure", "perturbed", "judge")]
    once = [r for r in answers.attempts if r.phase in ("warmup", "time_sample")]

    seconds = cost = None
    fresh = sum(not record.cached for record in answers.answered)
    if fresh and (busy := busy_seconds(per_task)) and answers.entry.kind != "replay":
        # A pilot smaller than the number in flight takes as long as one full wave would.
        waves = max(1.0, items / max(fresh, _in_flight(answers)))
        seconds = round(busy * waves + busy_seconds(once) + (answers.entry.load_seconds or 0), 3)
    per_item, _ = cost_per_item(answers)
    extras = total_cost(record for record in per_task if record.phase != "measure")
    if per_item is not None and extras is not None:
        fixed = fsum(record.cost_usd or 0.0 for record in once)
        cost = _tidy((per_item + extras / len(answers.answered)) * items + fixed)
    return Projection(tasks=manifest.population, seconds=seconds, cost_usd=cost)


def _in_flight(answers: Answers) -> int:
    if all(record.timing != "concurrent" for record in answers.answered):
        return 1
    return answers.entry.concurrency or 1


def _purpose(record: Record, counts: bool) -> str:
    if record.phase == "measure":
        return "measured" if counts else "retry"
    return record.phase


def _tidy(usd: float) -> float:
    return round(usd, 12)

"""What a cheap candidate would reach with a strong one behind it."""

from collections.abc import Mapping

from pytest_vlm.analysis.answers import Answers, task_means
from pytest_vlm.analysis.cost import total_cost
from pytest_vlm.analysis.figures import CandidateSummary
from pytest_vlm.analysis.intervals import grouped, overall_mean, score_interval
from pytest_vlm.analysis.summary import Cascade
from pytest_vlm.analysis.wording import dollars, percent
from pytest_vlm.core.record import Record

_VISIBLE_CHECKS = ("json_valid", "schema_valid", "rules_valid")


def cascades(
    answers: Mapping[str, Answers], figures: Mapping[str, CandidateSummary]
) -> list[Cascade]:
    """Each candidate that visibly fails at times, backed by the strongest that may cost more."""
    models = [name for name, its in figures.items() if not its.mock and answers[name].answered]
    strongest_first = sorted(models, key=lambda name: -(figures[name].score or 0))
    found = []
    for first in models:
        fallback = next(
            (name for name in strongest_first if _backs(figures[name], figures[first])), None
        )
        if fallback and (cascade := _cascade(answers[first], answers[fallback])):
            found.append(cascade)
    return found


def _backs(strong: CandidateSummary, cheap: CandidateSummary) -> bool:
    if strong.cost_per_item is None or cheap.cost_per_item is None:
        return (strong.score or 0) > (cheap.score or 0)
    return strong.cost_per_item > cheap.cost_per_item


def _visibly_failed(record: Record) -> bool:
    """It takes no answer key to see this."""
    checks = (record.details.get(check) for check in _VISIBLE_CHECKS)
    return record.status != "ok" or any(passed is False for passed in checks)


def _cascade(first: Answers, fallback: Answers) -> Cascade | None:
    second = {(record.key, record.repetition): record for record in fallback.measured}
    chains = [
        [record, backup] if _visibly_failed(record) else [record]
        for record in first.measured
        if record.score is not None and (backup := second.get((record.key, record.repetition)))
    ]
    fallbacks = sum(len(chain) > 1 for chain in chains)
    if not fallbacks:
        return None
    scores = task_means((chain[-1].key, chain[-1].score) for chain in chains)
    groups = grouped(scores, first.run.tasks)
    score, rate = overall_mean(groups), fallbacks / len(chains)
    total = total_cost(record for chain in chains for record in chain)
    cost = None if total is None else round(total / len(chains), 12)
    price = "an unknown cost" if cost is None else f"{dollars(cost)} an item"
    return Cascade(
        first=first.name,
        fallback=fallback.name,
        tasks=len(scores),
        score=score,
        score_ci=score_interval(groups),
        fallback_rate=rate,
        cost_per_item=cost,
        sentence=f"{first.name}, falling back to {fallback.name} on an error or invalid output "
        f"({percent(rate)} of items), would score {score:.3f} at {price}.",
    )

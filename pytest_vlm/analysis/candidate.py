"""One candidate's figures."""

from collections import Counter, defaultdict
from math import isfinite
from typing import get_args

from pytest_vlm.analysis import cost, structure, timing
from pytest_vlm.analysis.answers import Answers, mean
from pytest_vlm.analysis.causes import hints
from pytest_vlm.analysis.figures import CandidateSummary, TagScore
from pytest_vlm.analysis.intervals import grouped, overall_mean, score_interval
from pytest_vlm.analysis.judging import judge_figures
from pytest_vlm.analysis.metrics import UserMetrics
from pytest_vlm.analysis.perturbation import answered_blank, perturbation_losses
from pytest_vlm.core.record import Outcome


def candidate_figures(answers: Answers, metrics: UserMetrics) -> CandidateSummary:
    measured, answered, entry = answers.measured, answers.answered, answers.entry
    outcomes = Counter(record.outcome for record in measured)
    kind, timed = timing.timed(answers)
    latency = timing.percentiles(kind, timed, "latency_ms")
    per_item, source = cost.cost_per_item(answers)
    score = mean(answers.scores.values())
    size_b = entry.settings.size_b or entry.facts.get("size_b")
    own = [record for record in answers.attempts if record.phase in ("measure", "time_sample")]
    cut_off = sum(r.finish_reason == "length" or r.outcome == "truncated" for r in answered)
    labelled = entry.kind == "local" or entry.settings.hardware
    figures = CandidateSummary(
        score=score,
        score_ci=None
        if score is None
        else score_interval(grouped(answers.scores, answers.run.tasks)),
        tasks=len({record.key for record in measured}),
        scored_tasks=len(answers.scores),
        items=len(measured),
        outcomes={outcome: outcomes[outcome] for outcome in get_args(Outcome)},
        by_tag=_by_tag(answers),
        error_rate=mean(record.status != "ok" for record in measured),
        truncated_rate=cut_off / len(measured) if answered else None,
        correct_rate=mean(r.outcome == "correct" for r in measured if r.score is not None),
        latency_ms=latency,
        ttft_ms=timing.percentiles(kind, timed, "ttft_ms"),
        answer_ttft_ms=timing.percentiles(kind, timed, "answer_ttft_ms"),
        tokens_per_second=timing.tokens_per_second(timed),
        items_per_second=timing.items_per_second(answers),
        peak_memory_mib=max((r.peak_memory_mib for r in own if r.peak_memory_mib), default=None),
        response_chars=mean(len(record.response or "") for record in answered),
        input_tokens=mean(record.input_tokens for record in answered),
        output_tokens=mean(record.output_tokens for record in answered),
        score_per_second=1000 * score / latency.p50 if score is not None and latency.p50 else None,
        score_per_billion=score / size_b if score is not None and size_b else None,
        cost_per_item=per_item,
        cost_source=source,
        spend=cost.spend([answers]),
        projection=cost.projection(answers),
        cached=sum(record.cached for record in measured),
        retries=sum(not record.final for record in own),
        providers=dict(Counter(record.provider for record in measured if record.provider)),
        json_valid=structure.valid_share(answers, "json"),
        schema_valid=structure.valid_share(answers, "schema"),
        rules_valid=structure.valid_share(answers, "rules"),
        field_f1=structure.field_f1(answers),
        consistency=structure.consistency(answers),
        judge=judge_figures(answers),
        perturbations=perturbation_losses(answers),
        answered_blank=answered_blank(answers),
        kind=entry.kind,
        mock=entry.kind == "mock",
        hardware=timing.timed_on(answers.run.manifest, answers.name) if labelled else None,
        size_b=size_b,
        load_seconds=entry.load_seconds,
    )
    figures.hints = hints(answers, figures)
    _add_user_metrics(figures, answers, metrics)
    return figures


def _by_tag(answers: Answers) -> dict[str, TagScore]:
    tasks = answers.run.tasks
    tagged: dict[str, dict[str, float]] = defaultdict(dict)
    for key, score in answers.scores.items():
        for tag in tasks[key].tags:
            tagged[tag][key] = score
    by_tag = {}
    for tag in sorted(tagged):
        groups = grouped(tagged[tag], tasks)
        by_tag[tag] = TagScore(
            score=overall_mean(groups), score_ci=score_interval(groups), tasks=len(tagged[tag])
        )
    return by_tag


def _add_user_metrics(figures: CandidateSummary, answers: Answers, metrics: UserMetrics) -> None:
    for name, measure in metrics.items():
        figures.metrics[name] = None
        try:
            value = measure(list(answers.measured)) if answers.measured else None
            if value is not None and isfinite(value):
                figures.metrics[name] = float(value)
        except Exception as error:  # a fault in one metric must not cost a paid run its summary
            figures.hints.append(f"The metric {name} failed: {type(error).__name__}: {error}")

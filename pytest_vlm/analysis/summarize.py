"""A run to its summary."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pytest_vlm.analysis.answers import Answers, by_candidate, skipped_tasks
from pytest_vlm.analysis.baseline import decode_baseline
from pytest_vlm.analysis.candidate import candidate_figures
from pytest_vlm.analysis.cascade import cascades
from pytest_vlm.analysis.causes import error_causes, suspect_labels
from pytest_vlm.analysis.comparison import compare_pairs
from pytest_vlm.analysis.cost import spend
from pytest_vlm.analysis.decision import decide
from pytest_vlm.analysis.figures import CandidateSummary
from pytest_vlm.analysis.gates import judge_gates
from pytest_vlm.analysis.kept import kept_metrics, stored_summary
from pytest_vlm.analysis.metrics import user_metrics
from pytest_vlm.analysis.regression import regressions
from pytest_vlm.analysis.review import review_figures
from pytest_vlm.analysis.summary import Summary
from pytest_vlm.analysis.timing import TIMED_ON, timed_concurrency
from pytest_vlm.analysis.wording import count
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.records import Run
from pytest_vlm.records.layout import BASELINE


def summarize(run: Run, hooks: Hooks) -> Summary:
    answers, metrics = by_candidate(run), user_metrics(hooks)
    stored = stored_summary(run.path)

    @cache
    def figures(name: str, tag: str | None) -> CandidateSummary:
        its = answers[name] if tag is None else answers[name].tagged(tag)
        found = candidate_figures(its, metrics)
        kept = kept_metrics(stored, name, found if tag is None else figures(name, None), tag)
        found.metrics = dict(sorted((kept | found.metrics).items()))
        return found

    candidates = {name: figures(name, None) for name in answers}
    missing = run.missing()
    for name, slots in Counter(s.candidate for s in missing if s.phase == "measure").items():
        candidates[name].missing = slots
    complete = run.manifest.complete and not run.manifest.stopped and not missing
    changes = {}
    if run.baseline is not None:
        baseline = decode_baseline(run.baseline, Path(run.path or "", BASELINE))
        changes = regressions(run, baseline, answers)
    summary = Summary(
        candidates=candidates,
        gates=judge_gates(run, answers, figures, changes, complete),
        comparisons=compare_pairs(answers),
        complete=complete,
        tasks=len(run.tasks) - len(skipped_tasks(run)),
        cascades=cascades(answers, candidates),
        regressions=changes,
        suspect_labels=suspect_labels(answers.values()),
        errors=error_causes(answers.values()),
        spend=spend(answers.values(), replayed=False),
        review=review_figures(run),
    )
    decide(run, answers, summary)
    summary.notes = _notes(run, answers, summary)
    return summary


def as_pilot(run: Run) -> str | None:
    """What it is, if `--vlm-sample` left some of its tasks out."""
    if run.manifest.options.sample and len(run.tasks) < run.manifest.population:
        return f"a pilot on {len(run.tasks):,} of {run.manifest.population:,} tasks"
    return None


def _notes(run: Run, answers: Mapping[str, Answers], summary: Summary) -> list[str]:
    manifest, figures = run.manifest, summary.candidates
    notes = [
        f"{name} is a mock: its figures say nothing about any model."
        for name, its in figures.items()
        if its.mock
    ]
    if not summary.complete:
        why = f" ({manifest.stopped})" if manifest.stopped else ""
        missing = sum(its.missing for its in figures.values())
        lack = f": the figures lack {count(missing, 'item')}" if missing else ""
        notes.append(f"The run is incomplete{why}{lack}.")
    if manifest.subset:
        notes.append(f"This is part of a run: {manifest.subset}.")
    if pilot := as_pilot(run):
        notes.append(f"This is {pilot}.")
    if skipped := skipped_tasks(run):
        notes.append(f"The figures leave out {count(len(skipped), 'skipped task')}.")
    if any(key in run.tasks and key not in skipped for key, _ in run.left_out()):
        notes.append("The candidates weren't all asked the same tasks; pairs use those they share.")
    if described := sum(task.scoring.get("type") == "description" for task in run.tasks.values()):
        notes.append(
            f"The description score, used on {count(described, 'task')}, "
            "measures wording, not truth."
        )
    timed = [name for name, its in figures.items() if its.latency_ms.timing]
    if len({figures[name].latency_ms.timing for name in timed}) > 1:
        notes.append("Some latencies are isolated and some concurrent: they aren't compared.")
    elif len({timed_concurrency(answers[n], figures[n].latency_ms.timing) for n in timed}) > 1:
        notes.append("Latencies taken at different concurrency aren't compared.")
    if len({manifest.candidates[name].facts.get(TIMED_ON) for name in timed}) > 1:
        notes.append("Latencies from different or unknown hardware aren't compared.")
    return notes

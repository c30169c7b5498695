"""What a job's records mean for its test, and a whole run's for the exit code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Literal

from pytest_vlm.analysis import Summary, judges_errors
from pytest_vlm.analysis.answers import by_candidate
from pytest_vlm.core.options import Options
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Task
from pytest_vlm.records import Run


@dataclass(frozen=True)
class ItemVerdict:
    status: Literal["passed", "missed", "errored", "failed"]
    """`errored` is an error that an `error_rate` gate judges in the item's place."""
    record: Record
    """The repetition that shows why."""
    score: float | None
    reason: str = ""


def item_verdict(task: Task, records: Sequence[Record], options: Options) -> ItemVerdict:
    measured = [record for record in records if record.phase == "measure"]
    worst = min(measured, key=lambda record: (record.status == "ok", record.score or 0))
    scores = [record.score for record in measured if record.score is not None]
    score = fmean(scores) if scores else None
    if worst.status != "ok":
        status: Literal["errored", "failed"] = (
            "errored" if judges_errors(options.gates) else "failed"
        )
        return ItemVerdict(status, worst, score)
    if score is None:
        return ItemVerdict("passed", worst, score)
    if task.min_score is not None and score < task.min_score - 1e-9:
        reason = f"score {score:.3g} is under this task's min_score of {task.min_score:g}"
        return ItemVerdict("failed", worst, score, reason)
    if score >= 1 or task.scoring.get("type") == "description":
        return ItemVerdict("passed", worst, score)
    if options.strict:
        return ItemVerdict(
            "failed", worst, score, f"score {score:.3g} is a miss under --vlm-strict"
        )
    return ItemVerdict("missed", worst, score)


def failed_items(run: Run) -> Iterator[str]:
    """The items that pytest fails, each with its reason."""
    for name, answers in by_candidate(run).items():
        for key, records in groupby(answers.measured, lambda record: record.key):
            verdict = item_verdict(run.tasks[key], list(records), run.manifest.options)
            if verdict.status == "failed":
                why = verdict.reason or f"{verdict.record.status}: {verdict.record.error}"
                yield f"{key}[{name}] - {why}"


@dataclass(frozen=True)
class Finished:
    """A run that has ended, whole or not."""

    run: Run
    summary: Summary
    path: Path

    @property
    def passed(self) -> bool:
        """As pytest would have it: the run is whole, and no gate and no item failed."""
        failed = any(gate.status == "failed" for gate in self.summary.gates)
        return self.run.manifest.complete and not (failed or any(failed_items(self.run)))

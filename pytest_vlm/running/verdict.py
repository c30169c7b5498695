"""What a job's records mean for its test, and a whole run's for the exit code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from pytest_vlm.analysis import Summary, judges_errors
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


@dataclass(frozen=True)
class Finished:
    """A run that has ended, whole or not."""

    run: Run
    summary: Summary
    path: Path

    @property
    def passed(self) -> bool:
        """As pytest would have it: the run is whole, and no gate and no item failed."""
        jobs: dict[tuple[str, str], list[Record]] = {}
        for record in self.run.counted.values():
            if record.phase == "measure":
                jobs.setdefault((record.key, record.candidate), []).append(record)
        options = self.run.manifest.options
        results = [gate.status for gate in self.summary.gates]
        verdicts = (item_verdict(self.run.tasks[key], rs, options) for (key, _), rs in jobs.items())
        failed = "failed" in results or any(verdict.status == "failed" for verdict in verdicts)
        return self.run.manifest.complete and not failed

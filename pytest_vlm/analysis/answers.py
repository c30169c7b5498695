"""One candidate's records, sorted for counting."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import fsum

import msgspec

from pytest_vlm.core.record import Phase, Record
from pytest_vlm.records import CandidateEntry, Run


def mean(values: Iterable[float | None]) -> float | None:
    """Of the values that are known. The order makes no difference, to the last bit."""
    known = [value for value in values if value is not None]
    return fsum(known) / len(known) if known else None


def task_means(scores: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """Each task's mean over its repetitions. Unscored tasks are left out."""
    by_task: dict[str, list[float]] = defaultdict(list)
    for key, score in scores:
        if score is not None:
            by_task[key].append(score)
    return {key: fsum(values) / len(values) for key, values in by_task.items()}


def answer_of(record: Record) -> str | None:
    """What was answered, spelled so that equal answers are equal. None for an error."""
    if record.status != "ok":
        return None
    answer = record.details.get("answer")
    if answer is None:
        return " ".join((record.response or "").split())
    if isinstance(answer, str):
        return answer
    return msgspec.json.encode(answer, order="sorted").decode()


@dataclass
class Answers:
    run: Run
    name: str
    attempts: list[Record]
    """Every attempt of every phase, retried ones too."""
    counted: list[Record]
    """The record that counts for each slot, in the order of the tasks."""
    skipped: list[Record] = field(default_factory=list)
    """Attempts sent ahead for tests that were then skipped. They count only as spend."""

    @property
    def entry(self) -> CandidateEntry:
        return self.run.manifest.candidates[self.name]

    def phase(self, phase: Phase) -> list[Record]:
        return [record for record in self.counted if record.phase == phase]

    @cached_property
    def measured(self) -> list[Record]:
        return self.phase("measure")

    @cached_property
    def answered(self) -> list[Record]:
        return [record for record in self.measured if record.status == "ok"]

    @cached_property
    def scores(self) -> dict[str, float]:
        return task_means((record.key, record.score) for record in self.measured)

    def tagged(self, tag: str) -> "Answers":
        keys = {key for key, task in self.run.tasks.items() if tag in task.tags}
        return Answers(
            self.run,
            self.name,
            [record for record in self.attempts if record.key in keys],
            [record for record in self.counted if record.key in keys],
        )


def by_candidate(run: Run) -> dict[str, Answers]:
    answers = {name: Answers(run, name, [], []) for name in run.manifest.candidates}
    left_out = run.left_out()
    for record in run.records:
        if its := answers.get(record.candidate):
            skipped = left_out and record.phase != "warmup" and (record.key, its.name) in left_out
            (its.skipped if skipped else its.attempts).append(record)
    by_task: dict[str, list[Record]] = defaultdict(list)
    for record in run.counted.values():
        by_task[record.key].append(record)
    for key in run.tasks:
        for record in sorted(by_task.get(key, ()), key=lambda record: record.repetition):
            if record.candidate in answers:
                answers[record.candidate].counted.append(record)
    return answers


def skipped_tasks(run: Run) -> set[str]:
    """The keys of the tasks that count for no candidate."""
    unselected = (run.manifest.unselected.get(name, ()) for name in run.manifest.candidates)
    return set(run.tasks).intersection(*unselected) if run.manifest.unselected else set()

"""What a reviewer is shown: answers in a seeded order, with nothing that tells whose they are."""

import re
from collections import defaultdict
from dataclasses import dataclass
from hashlib import blake2b
from itertools import combinations
from typing import Literal

from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Task, task_key
from pytest_vlm.records import Run, Verdict
from pytest_vlm.scoring import strip_reasoning

Mode = Literal["grade", "pick"]
Pick = Literal["a", "b", "tie"]
HIDDEN = "[name hidden]"


@dataclass(frozen=True)
class Item:
    """One answer to grade, or two to pick from, in the order in which they are shown."""

    id: str
    task: Task
    records: tuple[Record, ...]

    @property
    def candidates(self) -> tuple[str, ...]:
        return tuple(record.candidate for record in self.records)

    def verdict(self, choice: float | Pick) -> Verdict:
        sides = dict(zip("ab", self.candidates, strict=False))
        return Verdict(
            task_file=self.task.file,
            task_id=self.task.id,
            candidates=self.candidates,
            repetition=self.records[0].repetition,
            grade=None if isinstance(choice, str) else choice,
            winner=sides.get(choice) if isinstance(choice, str) else None,
        )

    def choice(self, verdict: Verdict) -> float | Pick:
        if verdict.grade is not None:
            return verdict.grade
        if verdict.winner is None:
            return "tie"
        return "a" if verdict.winner == self.candidates[0] else "b"


class Queue:
    """A run's items, shuffled as a whole, so that any first part of them is a fair sample."""

    def __init__(self, run: Run, mode: Mode) -> None:
        self.seed = run.manifest.options.seed
        self.names = sorted(run.manifest.candidates, key=len, reverse=True)
        answered: dict[str, list[Record]] = defaultdict(list)
        for record in run.counted.values():
            if (record.phase, record.repetition, record.status) == ("measure", 1, "ok"):
                answered[record.key].append(record)
        items = [
            self._item(task, records)
            for key, task in run.tasks.items()
            for records in combinations(answered[key], 1 if mode == "grade" else 2)
        ]
        self.items = sorted(items, key=lambda item: item.id)
        self.by_id = {item.id: item for item in self.items}

    def _draw(self, *parts: str) -> str:
        return blake2b(repr((self.seed, *parts)).encode(), digest_size=12).hexdigest()

    def _item(self, task: Task, records: tuple[Record, ...]) -> Item:
        item_id = self._draw(task.key, *sorted(record.candidate for record in records))
        sides = sorted(records, key=lambda record: self._draw(item_id, record.candidate))
        return Item(item_id, task, tuple(sides))

    def choices(self, verdicts: tuple[Verdict, ...]) -> dict[str, float | Pick]:
        """The last verdict on each item, by the item's id."""
        chosen = {}
        for verdict in verdicts:
            key = task_key(verdict.task_file, verdict.task_id)
            item = self.by_id.get(self._draw(key, *sorted(verdict.candidates)))
            if item and verdict.repetition == 1:
                chosen[item.id] = item.choice(verdict)
        return chosen

    def answers(self, item: Item) -> list[str]:
        """Without reasoning, and without any candidate's name, since models introduce themselves.

        A name that the task itself uses is left in: there it is the subject, not a signature.
        """
        own_words = f"{item.task.prompt} {item.task.options} {item.task.expected}"
        patterns = [
            re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
            for name in self.names
            if len(name) > 2
        ]
        answers = [strip_reasoning(record.response or "").strip() for record in item.records]
        for pattern in patterns:
            if not pattern.search(own_words):
                answers = [pattern.sub(HIDDEN, answer) for answer in answers]
        return answers

"""What a scorer is, shipped or a user's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.text import as_text


class Scorer:
    """Only `score` is required. One instance serves every task, from any thread."""

    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        """Check the task before any model loads, and raise TaskError with the remedy."""
        return task

    def question(self, task: Task) -> str:
        """What the model is asked. The task's options are added after it."""
        return task.prompt

    def score(self, task: Task, reply: Reply) -> Score | float:
        """From 0 to 1. `reply.text` is never empty, and its reasoning has been removed."""
        raise NotImplementedError

    def unanswered(self, task: Task) -> dict[str, Any]:
        """The details of a 0 that was given without `score`: for a refusal, or no answer."""
        return {}

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str | None:
        """A response that ought to score 1, if the task implies one."""
        return None


def unparsed(reason: str, **details: Any) -> Score:
    return Score(0.0, "unparsed", {"reason": reason, **details})


def expected_texts(task: Task) -> list[str]:
    """`expected` as the list of texts that it is, or stands for."""
    values = task.expected if isinstance(task.expected, list | tuple) else [task.expected]
    if values and all(isinstance(value, str | int | float) for value in values):
        texts = [as_text(value) for value in values]
        if all(text.strip() for text in texts):
            return texts
        raise TaskError("`expected` holds an empty text: give the answer, or leave `expected` out")
    raise TaskError(
        f"the {task.scoring['type']} scorer needs `expected`: give a text, or a list of texts"
    )

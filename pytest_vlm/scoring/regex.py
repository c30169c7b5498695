"""regex: the pattern is found somewhere in the response."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import Scorer
from pytest_vlm.scoring.patterns import compiled, search
from pytest_vlm.scoring.settings import Settings, settings_of
from pytest_vlm.scoring.text import as_text, quoted


class RegexSettings(Settings, frozen=True):
    pattern: Annotated[str, Meta(min_length=1)]


class Regex(Scorer):
    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        compiled(settings_of(task, RegexSettings).pattern)
        return task

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str | None:
        return as_text(task.expected) if isinstance(task.expected, str | int | float) else None

    def score(self, task: Task, reply: Reply) -> Score:
        pattern = settings_of(task, RegexSettings).pattern
        if (found := search(pattern, reply.text)) is None:
            return Score(0.0, details={"reason": f"Nothing matches {quoted(pattern)}."})
        return Score(1.0, details={"answer": found})

"""description: how detailed and assured the wording is. It says nothing of what is true."""

from collections.abc import Sequence
from pathlib import Path

from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import Scorer
from pytest_vlm.scoring.settings import Settings, settings_of
from pytest_vlm.scoring.text import fold, holds, normalise

DETAIL = (
    *("appearance", "characteristics", "behavior", "movement", "location"),
    *("positioning", "context", "color", "size", "shape"),
)
QUALITY = (
    *("detailed", "specific", "clearly", "precisely", "accurately"),
    *("visible", "evident", "appears", "shows", "demonstrates"),
)
UNCERTAINTY = (
    *("might", "maybe", "possibly", "unclear"),
    *("difficult to determine", "not sure", "appears to be"),
)


class DescriptionSettings(Settings, frozen=True):
    focus: str | list[str] = ""


class Description(Scorer):
    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        _focus(task)
        return task

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str:
        return ", ".join((*DETAIL, *QUALITY, *_focus(task)))

    def score(self, task: Task, reply: Reply) -> Score:
        response, focus = fold(reply.text), _focus(task)
        terms = {"detail": DETAIL, "quality": QUALITY, "uncertainty": UNCERTAINTY, "focus": focus}
        parts = {part: [t for t in each if holds(response, t)] for part, each in terms.items()}
        points = 2 * len(parts["detail"]) + len(parts["quality"]) + len(parts["focus"])
        points -= len(parts["uncertainty"])
        most = 2 * len(DETAIL) + len(QUALITY) + len(focus)
        reason = f"The wording earns {points} of {most} points, which says nothing of its truth."
        details = {"points": points, "max_points": most, **parts, "reason": reason}
        return Score(max(points, 0) / most, details=details)


def _focus(task: Task) -> tuple[str, ...]:
    focus = settings_of(task, DescriptionSettings).focus
    words = (focus if isinstance(focus, str) else " ".join(focus)).replace(",", " ").split()
    return tuple(word for word in dict.fromkeys(map(normalise, words)) if word)

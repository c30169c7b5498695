"""box: the one box in the response overlaps the expected one enough."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pytest_vlm.core.errors import Failure, TaskError
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import Scorer, unparsed
from pytest_vlm.scoring.corners import Box, boxes_in
from pytest_vlm.scoring.settings import Settings, settings_of
from pytest_vlm.scoring.text import first_distinct

_ASK = "Ask for one box, as [x1, y1, x2, y2]."
_ROUNDING = 1e-9


class BoxSettings(Settings, frozen=True):
    iou: Annotated[float, Meta(gt=0, le=1)] = 0.5
    scale: Literal[1, 1000] | None = None


class BoxScorer(Scorer):
    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        settings_of(task, BoxSettings)
        _expected(task)
        return task

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str | None:
        scale = settings_of(task, BoxSettings).scale
        if scale and not frame:
            return None
        across, down = _pixels_per_unit(scale, frame)
        return str(list(_stretched(_expected(task), 1 / across, 1 / down)))

    def score(self, task: Task, reply: Reply) -> Score:
        settings = settings_of(task, BoxSettings)
        found = first_distinct(boxes_in(reply.text))
        if len(found) != 1 or found[0] is None:
            count = "more than one box" if found[1:] else "no whole box"
            return unparsed(f"The response holds {count}.", hint=_ASK)
        box = _stretched(found[0], *_pixels_per_unit(settings.scale, reply.frame))
        overlap = _iou(box, _expected(task))
        rounded = [round(side, 1) for side in box]
        details: dict[str, Any] = {
            "answer": f"[{', '.join(f'{side:g}' for side in rounded)}]",
            "box": rounded,
            "iou": round(overlap, 4),
        }
        if overlap >= settings.iou - _ROUNDING and overlap > 0:
            return Score(1.0, details=details)
        details["reason"] = (
            f"The box overlaps the expected one by {overlap:.2f}, under {settings.iou:g}."
        )
        if hint := _other_reading(found[0], _expected(task), settings, reply.frame):
            details["hint"] = hint
        return Score(0.0, details=details)


def _expected(task: Task) -> Box:
    try:
        box: Box = msgspec.convert(task.expected, Box)
    except msgspec.ValidationError:
        box = (0, 0, 0, 0)
    if not (box[0] < box[2] and box[1] < box[3]):
        raise TaskError(
            "the box scorer needs `expected`: give [x1, y1, x2, y2] in pixels, "
            "the top left corner and then the bottom right"
        )
    return box


def _pixels_per_unit(scale: int | None, frame: Frame | None) -> tuple[float, float]:
    if frame:  # a model answers in pixels of what it saw, which may have been made smaller
        across, down = scale or frame.shown_width, scale or frame.shown_height
        return frame.width / across, frame.height / down
    if scale:
        raise Failure("scoring_error", "`scale` needs the size of a picture: give the task `media`")
    return 1, 1


def _stretched(box: Box, across: float, down: float) -> Box:
    return box[0] * across, box[1] * down, box[2] * across, box[3] * down


def _iou(one: Box, other: Box) -> float:
    shared = _area((*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:])))
    return shared / (_area(one) + _area(other) - shared) if shared else 0.0


def _area(box: Sequence[float]) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _other_reading(
    answer: Box, expected: Box, settings: BoxSettings, frame: Frame | None
) -> str | None:
    """A hint, where the answer would have matched in other units or another order."""
    a, b, c, d = answer
    orders = {
        "": answer,
        "it is y1, x1, y2, x2: ask for x first": (b, a, d, c),
        "it is x, y, width, height: ask for two corners": (a, b, a + c, b + d),
    }
    scales = dict.fromkeys([settings.scale, *((1000, 1, None) if frame else ())])
    for order, box in orders.items():
        for scale in scales:
            if _iou(_stretched(box, *_pixels_per_unit(scale, frame)), expected) < settings.iou:
                continue
            units = f'its scale is 0 to {scale}: set `"scale": {scale}` in `scoring`'
            units = units if scale else "it is in pixels: remove `scale`"
            changes = filter(None, [order, units if scale != settings.scale else ""])
            return f"The box matches if {', and if '.join(changes)}."
    return None

"""Turning a question into a task."""

import json
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.record import Outcome
from pytest_vlm.studio.filing import Answered, Filing, Placed
from pytest_vlm.studio.question import Text
from pytest_vlm.studio.workbench import Bench, Workbench

router = APIRouter(prefix="/api/tasks", tags=["tasks"])


class Trial(Answered):
    responses: list[Text] = Field([], max_length=32)


class Confirmed(Answered):
    confirmed: Literal[True] = Field(description="A person has checked `expected`.")


class Scored(BaseModel):
    value: float
    outcome: Outcome | None
    reason: str | None
    hint: str | None


class Preview(BaseModel):
    line: str
    type: str
    duplicate: bool
    scores: list[Scored]


class Saved(BaseModel):
    id: str
    file: str


def _filing(bench: Workbench, question: Placed) -> Filing:
    return Filing(bench.bounds, question, [bench.uploads.get(each) for each in question.uploads])


@router.post("/preview")
def preview(bench: Bench, trial: Trial) -> Preview:
    """The line that would be saved, and how each response would score. Nothing is written."""
    filing = _filing(bench, trial)
    task = filing.task(trial)
    scores = [bench.project.scorers.score(task, Reply(response)) for response in trial.responses]
    return Preview(
        line=json.dumps(filing.line(trial), ensure_ascii=False),
        type=task.scoring["type"],
        duplicate=filing.duplicate,
        scores=[
            Scored(
                value=score.value or 0,
                outcome=score.outcome,
                reason=score.details.get("reason"),
                hint=score.details.get("hint"),
            )
            for score in scores
        ],
    )


@router.post("/exists")
def exists(bench: Bench, question: Placed) -> bool:
    """Whether Studio has already saved this question about these pictures in the file."""
    return _filing(bench, question).duplicate


@router.post("", status_code=201)
def save(bench: Bench, task: Confirmed) -> Saved:
    """Append the task to its file, and copy its media into media/ beside that."""
    with bench.writing:
        filing = _filing(bench, task)
        filing.save(task)
    return Saved(id=filing.id, file=task.file)

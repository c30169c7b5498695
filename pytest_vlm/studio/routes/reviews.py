"""Blind review. No response here names a candidate, or holds a score, a time or a cost."""

import json
from contextlib import suppress
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from pytest_vlm.analysis.judging import rubric_of
from pytest_vlm.core.errors import VlmError
from pytest_vlm.records import (
    Run,
    append_verdict,
    find_runs,
    finish_review,
    read_manifest,
    read_review,
)
from pytest_vlm.studio.blind import Item, Mode, Pick
from pytest_vlm.studio.pictures import picture_response, task_pictures
from pytest_vlm.studio.workbench import LIVE, Bench, Workbench

router = APIRouter(prefix="/api/reviews", tags=["review"])


class Reviewable(BaseModel):
    name: str
    created: str
    candidates: int
    held: bool = Field(description="Its recommendation waits for the review.")
    started: bool
    finished: bool


class Standing(BaseModel):
    mode: Mode
    modes: list[Mode]
    total: int
    done: int
    next: int | None = Field(description="The position of an item with no verdict yet.")
    verdicts: int = Field(description="Of both modes.")
    finished: bool


class Shown(BaseModel):
    id: str
    position: int
    prompt: str
    options: list[str]
    expected: str | None
    rubric: str | None
    pictures: list[str]
    pictures_missing: bool
    answers: list[str]
    choice: float | Pick | None


class Choice(BaseModel):
    choice: Annotated[float, Field(ge=0, le=1)] | Pick


@router.get("")
def reviews(bench: Bench) -> list[Reviewable]:
    """The runs that have ended, newest first."""
    found = []
    for folder in find_runs(bench.bounds.runs_folder):
        with suppress(HTTPException, VlmError):  # the list of runs says what is wrong with one
            if bench.state(folder.name) not in LIVE:
                manifest, review = read_manifest(folder), read_review(folder)
                found.append(
                    Reviewable(
                        name=folder.name,
                        created=manifest.created,
                        candidates=len(manifest.candidates),
                        held=manifest.options.review,
                        started=bool(review.verdicts),
                        finished=review.finished,
                    )
                )
    return found


@router.get("/{name}")
def standing(bench: Bench, name: str, mode: Mode | None = None) -> Standing:
    """How far the review has come. The mode defaults to that of the last verdict."""
    run = _ended(bench, name)
    verdicts = run.review.verdicts
    mode = mode or ("pick" if verdicts and len(verdicts[-1].candidates) == 2 else "grade")
    return _standing(bench, name, mode, after=-1)


@router.get("/{name}/{mode}/items/{position}")
def item(bench: Bench, name: str, mode: Mode, position: int) -> Shown:
    """The item at a position, from 0, of the run's seeded order."""
    run, queue = _ended(bench, name), bench.library.queue(name, mode)
    if not 0 <= position < len(queue.items):
        raise HTTPException(404, "There is no such item")
    shown = queue.items[position]
    task, expected = shown.task, shown.task.expected
    if not isinstance(expected, str | None):
        expected = json.dumps(expected, ensure_ascii=False)
    groups = task_pictures(bench.media, bench.bounds, run, task)
    address = f"{router.prefix}/{quote(name)}/{mode}/pictures/{shown.id}"
    return Shown(
        id=shown.id,
        position=position,
        prompt=task.prompt,
        options=list(task.options),
        expected=expected,
        rubric=rubric_of(task, run),
        pictures=[f"{address}/{index}" for index in range(sum(map(len, groups)))],
        pictures_missing=not all(groups),
        answers=queue.answers(shown),
        choice=queue.choices(run.review.verdicts).get(shown.id),
    )


@router.get("/{name}/{mode}/pictures/{item_id}/{index}", response_class=Response)
def picture(bench: Bench, name: str, mode: Mode, item_id: str, index: int) -> Response:
    """One of an item's pictures, as JPEG or PNG."""
    task = _item(bench, name, mode, item_id).task
    groups = task_pictures(bench.media, bench.bounds, bench.library.run(name), task)
    return picture_response([each for group in groups for each in group], index)


@router.put("/{name}/{mode}/verdicts/{item_id}")
def judge(bench: Bench, name: str, mode: Mode, item_id: str, given: Choice) -> Standing:
    """Grade from 0 to 1, or pick `a`, `b` or `tie`. It is on disk when this returns."""
    if isinstance(given.choice, str) != (mode == "pick"):
        raise HTTPException(422, "A grade is a number from 0 to 1; a pick is a, b or tie")
    with bench.writing:
        if _ended(bench, name).review.finished:
            raise HTTPException(409, "This review is finished, and so no longer blind")
        judged = _item(bench, name, mode, item_id)
        append_verdict(bench.bounds.run_folder(name), judged.verdict(given.choice))
    return _standing(bench, name, mode, bench.library.queue(name, mode).items.index(judged))


@router.post("/{name}/finish", status_code=204)
def finish(bench: Bench, name: str) -> None:
    """End the review for good. The report and summary.json then show it by candidate."""
    with bench.writing:
        review, folder = _ended(bench, name).review, bench.bounds.run_folder(name)
        if not review.verdicts:
            raise HTTPException(409, "Give at least one verdict first")
        if not review.finished:
            finish_review(folder)
        bench.library.refresh(name)


def _ended(bench: Workbench, name: str) -> Run:
    if bench.state(name) in LIVE:
        raise HTTPException(409, "This run is still going. Review it once it has ended.")
    return bench.library.run(name)


def _item(bench: Workbench, name: str, mode: Mode, item_id: str) -> Item:
    if found := bench.library.queue(name, mode).by_id.get(item_id):
        return found
    raise HTTPException(404, "There is no such item")


def _standing(bench: Workbench, name: str, mode: Mode, after: int) -> Standing:
    run, queue = bench.library.run(name), bench.library.queue(name, mode)
    chosen = queue.choices(run.review.verdicts)
    total = len(queue.items)
    onward = (step % total for step in range(after + 1, after + 1 + total))
    judged = {
        (each.task_file, each.task_id, frozenset(each.candidates)) for each in run.review.verdicts
    }
    return Standing(
        mode=mode,
        modes=["grade", "pick"] if len(run.manifest.candidates) > 1 else ["grade"],
        total=total,
        done=len(chosen),
        next=next((place for place in onward if queue.items[place].id not in chosen), None),
        verdicts=len(judged),
        finished=run.review.finished,
    )

"""Asking candidates, with the answers streamed side by side."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel, Field

from pytest_vlm.analysis.timing import tokens_per_second
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import VlmError
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Task
from pytest_vlm.report import units
from pytest_vlm.running import Answer
from pytest_vlm.studio.question import Question
from pytest_vlm.studio.workbench import Bench, Workbench

MEASURES = ("ttft_ms", "latency_ms", "output_tokens", "peak_memory_mib", "cost_usd")

router = APIRouter(tags=["try"])


class Asked(Question):
    candidates: list[str] = Field(min_length=1, max_length=32)


class Piece(BaseModel):
    """More of an answer's text, or a line on what is being waited for."""

    kind: Literal["text", "status"]
    candidate: str
    text: str


class Answered(BaseModel):
    """The last event of each candidate."""

    kind: Literal["answer"] = "answer"
    candidate: str
    status: str
    error: str | None = None
    question: str = ""
    response: str = ""
    reasoning: str | None = None
    draft: str = ""
    cold: bool = False
    warmth: str = ""
    measures: dict[str, float | None] = {}
    figures: dict[str, str] = Field(default={}, description="The measures, as reports write them.")
    notes: list[str] = []


@dataclass
class Checked:
    question: Asked
    task: Task
    candidates: list[Candidate]


def _checked(bench: Bench, question: Asked) -> Checked:
    """Before the stream begins, while a refusal can still be a status code."""
    media = tuple(bench.uploads.get(upload).media for upload in question.uploads)
    task = Task(id="try", prompt=question.wording(bench.project.scorers), media=media)
    return Checked(question, task, bench.bounds.candidates(question.candidates))


@router.post("/api/ask", response_class=EventSourceResponse)
async def ask(
    bench: Bench, checked: Annotated[Checked, Depends(_checked)]
) -> AsyncIterator[Piece | Answered]:
    """Ask once, unscored and unrecorded. Closing the connection stops every request."""
    events: asyncio.Queue[Piece | Answered] = asyncio.Queue()
    # Local models take turns in this order, so the loaded one answers before it is put out.
    in_turn = sorted(checked.candidates, key=lambda each: each.name != bench.asker.warm)
    asking = [
        asyncio.create_task(_ask_one(bench, checked, candidate, events.put_nowait))
        for candidate in in_turn
    ]
    try:
        waiting = len(asking)
        while waiting:
            event = await events.get()
            waiting -= isinstance(event, Answered)
            yield event
    finally:
        for task in asking:
            task.cancel()


async def _ask_one(
    bench: Workbench,
    checked: Checked,
    candidate: Candidate,
    emit: Callable[[Piece | Answered], None],
) -> None:
    loop, name = asyncio.get_running_loop(), candidate.name

    def relay(kind: Literal["text", "status"]) -> Callable[[str], None]:
        def put(text: str) -> None:
            loop.call_soon_threadsafe(emit, Piece(kind=kind, candidate=name, text=text))

        return put

    last = Answered(candidate=name, status="stopped", error="The request was stopped.")
    try:
        if bench.bounds.kind(name) == "local" and bench.launcher.holds_device():
            raise VlmError("A run is using a local model. Ask again when it has ended.")
        answer = await bench.asker.ask(candidate, checked.task, relay("text"), relay("status"))
        last = _answered(bench, checked.question, candidate, answer)
    except Exception as error:  # a bad setting, or a fault in a plugin, costs this card alone
        message = str(error) if isinstance(error, VlmError) else repr(error)
        last = Answered(candidate=name, status="failed", error=message)
    finally:
        loop.call_soon(emit, last)  # after the pieces that are on their way


def _answered(bench: Workbench, question: Asked, candidate: Candidate, answer: Answer) -> Answered:
    record = answer.record
    if record.status != "ok":
        return Answered(candidate=candidate.name, status=record.status, error=record.error)
    notes = {
        "The token limit cut this answer off.": record.finish_reason == "length",
        "The server refused to answer.": record.outcome == "refused",
        "mock is no model: its answers and times say nothing.": candidate.backend == "mock",
    }
    return Answered(
        candidate=candidate.name,
        status="ok",
        question=question.asked,
        response=record.response or "",
        reasoning=record.reasoning,
        draft=question.proposal(record.response or "", bench.project.scorers),
        cold=answer.cold,
        warmth=_warmth(answer, bench.bounds.kind(candidate.name)),
        measures={name: getattr(record, name) for name in MEASURES},
        figures=_figures(record),
        notes=[note for note, holds in notes.items() if holds],
    )


def _warmth(answer: Answer, kind: str) -> str:
    if kind not in ("local", "python", "custom"):
        return ""  # nothing here knows whether a server had its model loaded
    if answer.cold and kind == "local":
        return f"cold, loaded in {units.seconds(answer.load_seconds)}"
    return "cold" if answer.cold else "warm"


def _figures(record: Record) -> dict[str, str]:
    return {
        "TTFT": units.duration(record.ttft_ms),
        "Latency": units.duration(record.latency_ms),
        "Tokens/s": units.number(tokens_per_second([record])),
        "Memory": units.memory(record.peak_memory_mib),
        "Cost": "~" * (record.cost_source == "estimated") + units.dollars(record.cost_usd),
    }

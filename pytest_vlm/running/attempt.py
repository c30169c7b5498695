"""One call of a backend: its deadline, its timing and its record."""

import asyncio
import math
import time
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from pytest_vlm.backends.base import Backend
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Reply, Request, Stopwatch, Timing
from pytest_vlm.core.imports import describe_exception
from pytest_vlm.core.record import Record, Score
from pytest_vlm.running.privacy import public_text
from pytest_vlm.running.questions import Question

_TIMES = ("ttft_ms", "answer_ttft_ms", "latency_ms")
_NUMBERS = [n for n in Reply.__struct_fields__ if n.endswith(("_tokens", "_usd", "_ms", "_mib"))]
_FROM_REPLY = tuple(set(Reply.__struct_fields__) & set(Record.__struct_fields__) - {"cost_source"})


@dataclass
class Attempt:
    """What came of asking once."""

    reply: Reply | None = None
    failure: Failure | None = None
    number: int = 1
    final: bool = True
    pictures: int | None = None
    started_at: float | None = None
    ended_at: float | None = None
    total_latency_ms: float | None = None


async def call(
    backend: Backend, request: Request, watch: Stopwatch, timeout: float | None, timing: Timing
) -> Attempt:
    """Whatever the backend raises becomes the attempt's failure."""
    attempt = Attempt(started_at=time.time())
    watch.start()
    try:
        reply = await _within_deadline(backend, request, watch, timeout)
        if watch.latency_ms is None:
            watch.stop()
        attempt.reply = _storable(reply)
    except Failure as failure:
        attempt.failure, attempt.reply = failure, failure.reply
    except MemoryError:
        attempt.failure = Failure("out_of_memory", "out of memory: lower max_image_side")
    except Exception as error:
        attempt.failure = Failure("generation_error", describe_exception(error), transient=True)
    attempt.ended_at = time.time()
    if not backend.recorded:
        reply = attempt.reply or Reply("")
        measured = _TIMES[:2] if attempt.failure else _TIMES
        times = {name: getattr(watch, name) for name in measured if getattr(reply, name) is None}
        attempt.reply = replace(
            reply, timing="reused" if reply.timing == "reused" else timing, **times
        )
    return attempt


def _storable(reply: Reply) -> Reply:
    """Users' code gives numpy's numbers, decimals and half surrogate pairs, unfit for a file."""
    try:
        numbers: dict[str, Any] = {
            name: round(float(value)) if name.endswith("_tokens") else float(value)
            for name in _NUMBERS
            if (value := getattr(reply, name)) is not None
        }
        for name, value in numbers.items():
            if not 0 <= value < math.inf:
                raise ValueError(f"{name} is {value}")
        plain = replace(reply, text=reply.text.encode(errors="replace").decode(), **numbers)
        return msgspec.json.decode(msgspec.json.encode(plain), type=Reply)
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        message = f"the answer is no Reply with text and plain numbers: {error}"
        raise Failure("generation_error", message) from None


async def _within_deadline(
    backend: Backend, request: Request, watch: Stopwatch, seconds: float | None
) -> Reply:
    """The deadline counts from the stopwatch's start, which a backend may move."""
    loop, deadline = asyncio.get_running_loop(), asyncio.timeout(None)

    timer: asyncio.TimerHandle | None

    def check(limit: float) -> None:
        nonlocal timer
        left = limit if watch.queued else limit - watch.elapsed_ms() / 1000
        if left > 0:
            timer = loop.call_later(left, check, limit)
        else:
            deadline.reschedule(loop.time())

    timer = loop.call_later(seconds, check, seconds) if seconds else None
    try:
        async with deadline:
            return await backend.generate(request, watch)
    except asyncio.CancelledError:
        watch.cancelled = True
        raise
    except TimeoutError:
        if not deadline.expired():
            raise
        watch.cancelled = True
        raise Failure(
            "timeout", f"no whole answer within {seconds:g} s: raise --vlm-timeout", transient=True
        ) from None
    finally:
        if timer:
            timer.cancel()


def make_record(question: Question, attempt: Attempt) -> Record:
    """Scores the answer, which may take a while: call it off the event loop."""
    slot, reply, failure = question.slot, attempt.reply or Reply(""), attempt.failure
    score = Score(0.0 if question.task.scoring or slot.phase == "judge" else None, "error")
    if failure is None:
        try:
            score = question.score(question.task, reply)
        except Failure as scoring_failure:
            failure = scoring_failure
    measured = {name: getattr(reply, name) for name in _FROM_REPLY}
    return Record(
        **asdict(slot),
        **{n: round(v, 3) if v and n.endswith(("_ms", "_mib")) else v for n, v in measured.items()},
        attempt=attempt.number,
        final=attempt.final,
        status=failure.kind if failure else "ok",
        error=public_text(str(failure)) if failure else None,
        response=reply.text if reply.text or not attempt.failure else None,
        score=score.value,
        outcome=score.outcome or "unscored",
        details=score.details,
        total_latency_ms=attempt.total_latency_ms and round(attempt.total_latency_ms, 3),
        cost_source=reply.cost_source or "unknown",
        pictures=attempt.pictures,
        started_at=attempt.started_at,
        ended_at=attempt.ended_at or time.time(),
        metadata=question.task.metadata,
    )

"""A run's progress as server-sent events, read from its records so that it can be replayed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Header, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from pytest_vlm.core.folders import RECORDS
from pytest_vlm.studio.workbench import LIVE, Bench

POLL_SECONDS = 0.2
BATCH = 1000

router = APIRouter(tags=["runs"])


class Attempt(msgspec.Struct):
    """The ids and status of a record. No other field of it is ever decoded."""

    task_file: str
    task_id: str
    candidate: str
    phase: str
    repetition: int
    final: bool
    status: str
    outcome: str


class Tail:
    """The lines of a growing file. A line that is still being written waits for the next read."""

    def __init__(self, path: Path, after: int) -> None:
        self.path, self.after = path, after
        self.offset = self.lines = 0

    def read(self) -> list[Attempt]:
        attempts = []
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            file.seek(self.offset)
            for line in islice(file, max(0, self.after - self.lines) + BATCH):
                if not line.endswith(b"\n"):
                    break
                self.offset += len(line)
                self.lines += 1
                if self.lines > self.after:
                    with suppress(ValueError):  # the report names a damaged line
                        attempts.append(msgspec.json.decode(line, type=Attempt))
        return attempts


def _tail(
    bench: Bench,
    name: str,
    after: Annotated[int, Query(ge=0, le=10**12, description="As `Last-Event-ID`.")] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=10**12)] = None,
) -> Tail:
    bench.state(name)  # an unknown run is a 404, which a stream could no longer say
    path = bench.bounds.run_path(name) / RECORDS
    return Tail(path, after if last_event_id is None else last_event_id)


@router.get("/api/runs/{name}/events", response_class=EventSourceResponse)
async def events(
    bench: Bench, name: str, tail: Annotated[Tail, Depends(_tail)]
) -> AsyncIterator[ServerSentEvent]:
    """Follow a run until it ends.

    An `attempts` event lists attempts by `task_file`, `task_id`, `candidate`, `phase`,
    `repetition`, `final`, `status` and `outcome`. Its id is the line of records.jsonl that it
    reaches. A `state` event gives the run's state, at first and whenever that changes.
    """
    told = None
    while True:
        # The state comes first, so that a run is said to have ended only after its last record.
        state = await asyncio.to_thread(bench.state, name)
        while attempts := await asyncio.to_thread(tail.read):
            data = msgspec.json.encode(attempts).decode()
            yield ServerSentEvent(event="attempts", id=str(tail.lines), raw_data=data)
        if state != told:
            yield ServerSentEvent(event="state", data=state, retry=1000)
            told = state
        if state not in LIVE:
            return
        await asyncio.sleep(POLL_SECONDS)

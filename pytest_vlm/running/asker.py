"""Single questions outside any run, on the caller's event loop."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from pytest_vlm.backends.base import Context, Needs
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.options import Options
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Digest, Task
from pytest_vlm.media import MediaStore
from pytest_vlm.records import CandidateEntry
from pytest_vlm.running.lane import Lane, Services
from pytest_vlm.running.ledger import Ticket
from pytest_vlm.running.project import Project
from pytest_vlm.running.questions import Question, unscored


@dataclass(frozen=True)
class Answer:
    record: Record
    cold: bool
    """The model was loaded, or the server checked, for this question."""
    load_seconds: float | None


class _NoBooks:
    """Admits everything and keeps nothing."""

    def settled(self, slots: Sequence[Slot]) -> list[Record | None]:
        return [None] * len(slots)

    def admit(self, slot: Slot, charges: bool, worst_cost: float | None) -> Ticket:
        return Ticket(slot, 1, paid=False)

    def withdraw(self, ticket: Ticket) -> None: ...
    def record(self, record: Record) -> None: ...
    def loaded(self, name: str, entry: CandidateEntry) -> None: ...
    def add_task(self, task: Task, candidate: str, media: dict[str, Digest]) -> None: ...


class Asker:
    """Local models take turns, and the last one stays loaded."""

    def __init__(self, project: Project) -> None:
        self._project = project
        # No retries: a second attempt would stream its text after the first one's.
        self._services = Services(Options(retries=0), project.hooks, _NoBooks(), MediaStore())
        self._lanes: dict[str, Lane] = {}
        self._listeners: dict[str, Callable[[str], None] | None] = {}
        self._machine = asyncio.Lock()
        self._asking: set[asyncio.Task[Answer]] = set()

    @property
    def warm(self) -> str | None:
        """The local candidate that is loaded."""
        loaded = (n for n, lane in self._lanes.items() if lane.backend.exclusive and lane.is_open)
        return next(loaded, None)

    async def ask(
        self,
        candidate: Candidate,
        task: Task,
        on_text: Callable[[str], None] | None = None,
        on_status: Callable[[str], None] | None = None,
    ) -> Answer:
        asking = asyncio.create_task(self._ask(candidate, task, on_text, on_status))
        self._asking.add(asking)
        asking.add_done_callback(self._asking.discard)
        return await asking

    async def close(self) -> None:
        """Stop the questions in flight, and free the models."""
        for asking in self._asking:
            asking.cancel()
        await asyncio.gather(*self._asking, return_exceptions=True)
        for lane in self._lanes.values():
            await lane.close()
        self._services.store.close()
        self._services.threads.shutdown(wait=False)

    async def _ask(
        self,
        candidate: Candidate,
        task: Task,
        on_text: Callable[[str], None] | None,
        on_status: Callable[[str], None] | None,
    ) -> Answer:
        lane = await self._lane(candidate)
        async with self._machine if lane.backend.exclusive else nullcontext():
            self._listeners[lane.name] = on_status
            if lane.backend.exclusive and (loaded := self.warm) and loaded != lane.name:
                await self._lanes[loaded].close()
            cold, lane.dead = not lane.is_open, None  # the user may have mended the cause
            slot = Slot(task.file, task.id, lane.name, "ask")
            text = self._project.scorers.question(task)
            record = await lane.ask(Question(slot, task, text, unscored, on_text))
        return Answer(record, cold, lane.load_seconds if cold and lane.is_open else None)

    async def _lane(self, candidate: Candidate) -> Lane:
        name = candidate.name

        def say(line: str) -> None:
            if listener := self._listeners.get(name):
                listener(line)

        if name not in self._lanes:
            context = Context(self._services.options, say=say)
            backend = await asyncio.to_thread(self._project.backend, candidate, context)
            self._lanes.setdefault(name, Lane(name, backend, Needs(images=True), self._services))
        return self._lanes[name]

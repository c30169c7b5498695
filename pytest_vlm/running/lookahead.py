"""Starting the jobs that a front will ask for next, so that many requests are in flight."""

from collections.abc import Sequence
from concurrent.futures import Future, wait

from pytest_vlm.core.record import Record
from pytest_vlm.records import planned_slots
from pytest_vlm.running.engine import Engine
from pytest_vlm.running.plan import Job, stage_of
from pytest_vlm.running.throttle import concurrency_of

_LONGEST_TURN = 0.25
"""Seconds."""


class Lookahead:
    """`order` is what the front will run. None stands for other work, which is never overlapped."""

    def __init__(self, engine: Engine, order: Sequence[Job | None], cautious: bool = False) -> None:
        """A front that may stop at its first failure is `cautious`: less is sent ahead."""
        self._engine, self._order = engine, order
        self._places = {job.key: at for at, job in enumerate(order) if job}
        self._started: dict[int, Future[list[Record]]] = {}
        self._next = 0
        setup = engine.setup
        self._stage = {name: stage_of(backend) for name, backend in setup.backends.items()}
        self._beside: dict[str, dict[str, None]] = {stage: {} for stage in self._stage.values()}
        for job in filter(None, order):
            beside = self._beside[self._stage[job.candidate]]
            if job.candidate not in beside and self._is_pending(job):
                beside[job.candidate] = None
        self._reach = {}
        for stage, names in self._beside.items():
            widest = max(
                (concurrency_of(setup.backends[n], setup.options) for n in names), default=1
            )
            # A slow answer at the front must not leave the lanes idle behind it.
            depth = 1 if widest == 1 and (cautious or len(names) < 2) else 4 if cautious else 16
            self._reach[stage] = max(len(names), 1) * widest * depth

    def start(self, job: Job) -> Future[list[Record]]:
        at = self._places.get(job.key)
        if at is None:
            return self._engine.run(job)
        stage = self._stage[job.candidate]
        beside = tuple(self._beside[stage])
        future = self._started.pop(at, None)
        if future is None or future.cancelled():
            future = self._engine.run(job, beside)
        self._next = max(self._next, at + 1)
        # Stored answers come as fast as we take them, so the front and the engine take long turns.
        # At once, they would spend as much time again handing each other Python's lock.
        in_turns = not self._engine.is_timing
        if in_turns and future.done() and at + 1 < self._next:
            return future
        if ahead := self._coming(stage, at + self._reach[stage]):
            engine = self._engine
            futures = (
                engine.run_all(ahead, beside)
                if in_turns
                else [engine.run(j, beside) for j in ahead]
            )
            self._started.update(enumerate(futures, self._next))
            self._next += len(futures)
            if in_turns:
                wait(futures, _LONGEST_TURN)
        return future

    def _coming(self, stage: str, end: int) -> list[Job]:
        """The jobs not yet started before `end`, as far as they follow each other in this stage."""
        jobs = []
        for place in range(self._next, min(end, len(self._order))):
            job = self._order[place]
            if job is None or self._stage[job.candidate] != stage:
                break
            jobs.append(job)
        return jobs

    def _is_pending(self, job: Job) -> bool:
        slots = planned_slots(job.task, job.candidate, self._engine.setup.options)
        return None in self._engine.books.settled(slots)

"""The event loop on which a run's lanes work, and the order in which they get the machine."""

import asyncio
import gc
import sys
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from msgspec.structs import replace

from pytest_vlm.core.candidate import Asking
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Digest, Task
from pytest_vlm.core.threads import LoopThread
from pytest_vlm.media import MediaStore
from pytest_vlm.records import planned_slots
from pytest_vlm.running.describe import digest_media
from pytest_vlm.running.lane import Lane, Services
from pytest_vlm.running.ledger import JUDGE, Books
from pytest_vlm.running.plan import Job, Plan, needs_of, seeded_sample
from pytest_vlm.running.questions import Question, warmup_question
from pytest_vlm.running.reuse import Reuse
from pytest_vlm.running.setup import Setup

T = TypeVar("T")
_SWITCH_INTERVAL = 0.001
"""Seconds for which another thread may keep the loop from reading a token. Python's is 0.005."""


class Engine:
    """Its methods are called from a front's thread, and return futures."""

    def __init__(self, setup: Setup, plan: Plan, books: Books, store: MediaStore) -> None:
        self.setup, self.books, self._plan, self._store = setup, books, plan, store
        cache = Reuse(setup.cache_folder, store, setup.options) if setup.cache_folder else None
        self._services = Services(
            setup.options, setup.project.hooks, books, store, cache, setup.crowded
        )
        backends = setup.backends | ({JUDGE: setup.judge} if setup.judge else {})
        self._lanes = {
            name: Lane(name, backend, needs_of(plan.tasks_of(name)), self._services)
            for name, backend in backends.items()
        }
        self._warm: set[str] = set()
        self._entering = asyncio.Lock()
        self._working: set[asyncio.Task[Any]] = set()
        self._switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        gc.freeze()  # a full collection over pytest's items would land in some request's latency
        self._thread = LoopThread("pytest-vlm engine")
        self._thread.submit(_give_backends_threads())

    def run(self, job: Job, beside: Sequence[str] = ()) -> Future[list[Record]]:
        """A job's final records. The candidates `beside` it are warmed up before it starts."""
        return self._submit(self._run(job, beside))

    def run_all(self, jobs: Sequence[Job], beside: Sequence[str]) -> list[Future[list[Record]]]:
        """Like `run`, with one hand-over between threads for all."""

        async def start() -> list[Future[list[Record]]]:
            return [self.run(job, beside) for job in jobs]

        return self._thread.submit(start()).result()

    @property
    def is_timing(self) -> bool:
        return bool(self._services.timed)

    def ask(
        self, lane: str, questions: Iterable[Question], at_once: int = 1
    ) -> Future[list[Record]]:
        return self._submit(self._ask(lane, questions, at_once))

    def time_samples(self) -> Future[None]:
        """Take the timings of `--vlm-time-sample` that are still missing."""
        return self._submit(self._take_time_samples())

    def digests(self, task: Task) -> dict[str, Digest]:
        return digest_media(self._store, task.media)

    def rest(self, patience: float | None = None) -> None:
        """Drop the work that is left, and free the models. Paid answers are waited for."""
        self._thread.submit(self._rest(patience)).result()

    def close(self, patience: float | None = None) -> None:
        try:
            self.rest(patience)
        finally:
            self._services.threads.shutdown()
            self._thread.close(5)
            if self._services.cache:
                self._services.cache.close()
            sys.setswitchinterval(self._switch_interval)

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        async def tracked() -> T:
            task = asyncio.current_task()
            assert task
            self._working.add(task)
            try:
                return await work
            finally:
                self._working.discard(task)

        return self._thread.submit(tracked())

    async def _run(self, job: Job, beside: Sequence[str]) -> list[Record]:
        scorers, lane = self.setup.project.scorers, self._lanes[job.candidate]
        slots = planned_slots(job.task, job.candidate, self.setup.options)
        records = []
        for slot, record in zip(slots, self.books.settled(slots), strict=True):
            if record is None:
                await self._enter(lane, beside, job.task)
                question = Question(slot, job.task, scorers.question(job.task), scorers.score)
                record = await lane.ask(question)
            records.append(record)
        return records

    async def _ask(self, name: str, questions: Iterable[Question], at_once: int) -> list[Record]:
        lane, waiting = self._lanes[name], iter(questions)
        records: list[Record] = []

        async def work() -> None:
            for question in waiting:
                (record,) = self.books.settled([question.slot])
                if record is None:
                    await self._enter(lane, (), question.task)
                records.append(record or await lane.ask(question))

        await _together(work() for _ in range(at_once))
        return records

    async def _enter(self, lane: Lane, beside: Sequence[str], like: Task) -> None:
        """Give `lane` the machine, and finish all warm-ups and isolated timings of its stage."""
        async with self._entering:
            if lane.name in self._warm:
                return
            for other in self._lanes.values():
                if other.backend.exclusive and lane.backend.exclusive and other is not lane:
                    await self._retire(other)
            lanes = [self._lanes[name] for name in {lane.name: 0, **dict.fromkeys(beside)}]
            lanes = [each for each in lanes if each.name not in self._warm]
            await _together(self._warm_up(each, like) for each in lanes)
            for each in lanes:
                self._warm.add(each.name)
                for question in () if self.setup.crowded else self._missing_time_samples(each):
                    await each.ask(question)

    async def _warm_up(self, lane: Lane, like: Task) -> None:
        if lane.backend.recorded or lane.name == JUDGE or not self.setup.options.warmups:
            return
        await lane.open()
        like = await asyncio.to_thread(self._readable, [*self._plan.tasks_of(lane.name), like])
        for number in range(1, self.setup.options.warmups + 1):
            if not lane.dead:
                await lane.ask(warmup_question(like, lane.name, number))

    def _readable(self, tasks: Sequence[Task]) -> Task:
        """The first of `tasks` whose media opens: a damaged file would leave the model cold."""
        for task in islice((task for task in tasks if task.media), 10):
            with suppress(Failure):
                for media in task.media:
                    self._store.prepare(media, Asking(video_frames=1)).pictures[0].image()
                return task
        return replace(tasks[0], media=())

    def _missing_time_samples(self, lane: Lane) -> list[Question]:
        options, scorers = self.setup.options, self.setup.project.scorers
        if lane.backend.recorded or not options.time_sample:
            return []
        tasks = seeded_sample(self._plan.tasks_of(lane.name), options.time_sample, options.seed)
        slots = [Slot(task.file, task.id, lane.name, "time_sample") for task in tasks]
        return [
            Question(slot, task, scorers.question(task), scorers.score)
            for task, slot, record in zip(tasks, slots, self.books.settled(slots), strict=True)
            if record is None
        ]

    async def _take_time_samples(self) -> None:
        for name, lane in self._lanes.items():
            await self._ask(name, self._missing_time_samples(lane), 1)

    async def _retire(self, lane: Lane) -> None:
        self._warm.discard(lane.name)
        await lane.close()

    async def _rest(self, patience: float | None) -> None:
        services = self._services
        services.draining = True  # from here on, whatever reaches admission ends there
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while services.paid_in_flight:
                    await asyncio.sleep(0.01)
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)
        services.paid_in_flight.clear()
        services.draining = False
        for lane in self._lanes.values():
            await self._retire(lane)


async def _give_backends_threads() -> None:
    """Made as they are needed. A wait for one would count as a request's latency."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1024, "pytest-vlm backend"))


async def _together(works: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Unlike a task group, it lets the others end before it raises: they may be paid for."""
    for result in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result

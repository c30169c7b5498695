"""One candidate's way from a question to its final record."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import TypeVar

from msgspec.structs import replace

from pytest_vlm.backends.base import Backend, Needs
from pytest_vlm.core.errors import Failure, VlmError
from pytest_vlm.core.exchange import Request, Stopwatch, Timing
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.core.imports import describe_exception
from pytest_vlm.core.options import Options
from pytest_vlm.core.record import Record
from pytest_vlm.media import MediaStore
from pytest_vlm.running.attempt import Attempt, call, make_record
from pytest_vlm.running.cost import BusyClock, priced, worst_cost
from pytest_vlm.running.describe import entry_of
from pytest_vlm.running.ledger import Books, Stopped, Ticket
from pytest_vlm.running.questions import Question, bare_request, frame_of, with_pictures
from pytest_vlm.running.reuse import Reuse
from pytest_vlm.running.throttle import Patience, Throttle, concurrency_of

T = TypeVar("T")


@dataclass
class Services:
    """What the lanes of one engine share."""

    options: Options
    hooks: Hooks
    books: Books
    store: MediaStore
    cache: Reuse | None = None
    crowded: bool = False
    servers: dict[str, asyncio.Lock] = field(default_factory=dict)
    paid_in_flight: set[asyncio.Task[object]] = field(default_factory=set)
    """The tasks that would lose a paid answer if they were cancelled now."""
    admitting: asyncio.Lock = field(default_factory=asyncio.Lock)
    draining: bool = False
    threads: ThreadPoolExecutor = field(
        default_factory=lambda: ThreadPoolExecutor(max(2, os.cpu_count() or 1) + 1, "pytest-vlm")
    )
    """For our own work alone, so that no backend's slow or hung call holds it up."""
    timed: set[str] = field(default_factory=set)
    """The open lanes whose answers are timed."""

    async def off_loop(self, function: Callable[..., T], *arguments: object) -> T:
        if not self.timed:  # no clock runs, and two hand-overs cost more than a stored answer
            return function(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self.threads, function, *arguments)


class Lane:
    def __init__(self, name: str, backend: Backend, needs: Needs, services: Services) -> None:
        self.name, self.backend, self._needs, self._services = name, backend, needs, services
        self.is_open = False
        self.load_seconds: float | None = None
        self.dead: Failure | None = None
        """Why nothing more is sent to this candidate."""
        options = services.options
        self._concurrency = concurrency_of(backend, options)
        self._timeout = (
            options.timeout or backend.candidate.timeout_seconds or backend.default_timeout
        )
        self._throttle = Throttle(self._concurrency)
        # Prepared pictures wait in memory, so only a few more are made than can be sent.
        self._prepared = asyncio.Semaphore(self._concurrency + 4 * (self._concurrency > 1))
        self._patience = Patience(options.retries, remote=backend.kind == "endpoint")
        self._clock = BusyClock()
        self._opening = asyncio.Lock()

    async def open(self) -> None:
        """Load the model or check the server, once. A failure stops the candidate."""
        async with self._opening:
            if self.is_open or self.dead:
                return
            started = perf_counter()
            try:
                await self.backend.open(self._needs)
            except BaseException as error:
                await self.backend.close()
                if not isinstance(error, Exception):
                    raise
                message = str(error) if isinstance(error, VlmError) else describe_exception(error)
                self.dead = error if isinstance(error, Failure) else Failure("load_error", message)
                return
            self.is_open, self.load_seconds = True, round(perf_counter() - started, 3)
            if not self.backend.recorded:
                self._services.timed.add(self.name)
            entry = entry_of(self.backend, self.load_seconds)
            await self._services.off_loop(self._services.books.loaded, self.name, entry)

    async def close(self) -> None:
        async with self._opening:
            if self.is_open:
                self.is_open = False
                self._services.timed.discard(self.name)
                entry = entry_of(self.backend, self.load_seconds)  # it may have more to say by now
                await self.backend.close()
                with suppress(Stopped):
                    self._services.books.loaded(self.name, entry)

    async def ask(self, question: Question) -> Record:
        """Make attempts until one is final. Each is on disk as it ends."""
        async with self._prepared:
            if not self.is_open:  # a run that the cache answers whole loads nothing
                if self._services.cache and (
                    record := await self._services.off_loop(self._recall, question)
                ):
                    return record
                await self.open()
            prepared = await self._services.off_loop(self._prepare, question)
            if isinstance(prepared, Record):
                return prepared
            first_started, tries = None, 0
            while True:
                tries += 1
                attempt, wait = await self._attempt(question, prepared, tries)
                first_started = first_started or attempt.started_at
                attempt.total_latency_ms = _total_latency(attempt, first_started)
                try:
                    record = await self._services.off_loop(self._settle, question, attempt)
                finally:
                    self._services.paid_in_flight.discard(asyncio.current_task())
                if wait is None:
                    return record
                await asyncio.sleep(wait)

    def _prepare(self, question: Question) -> Request | Record:
        """The request, or the record of a question that needn't or can't be sent."""
        services, backend = self._services, self.backend
        if record := self._recall(question):
            return record
        if self.dead:
            return self._settle(question, Attempt(failure=self.dead, number=0))
        request = bare_request(question, backend, services.options)
        try:
            # Of replayed answers only a box needs its picture, for the size.
            if backend.recorded and question.task.scoring.get("type") != "box":
                return request
            return with_pictures(request, question, backend, services.store, services.options.seed)
        except Failure as failure:
            return self._settle(question, Attempt(failure=failure, number=0))

    def _recall(self, question: Question) -> Record | None:
        cache = self._services.cache
        attempt = cache.recall(question, self.backend) if cache else None
        return self._settle(question, attempt) if attempt else None

    async def _attempt(
        self, question: Question, request: Request, tries: int
    ) -> tuple[Attempt, float | None]:
        """One attempt, and how long to wait before the next if there is to be one."""
        backend, services = self.backend, self._services
        async with self._throttle.turn(is_retry=tries > 1), self._server_turn(request):
            if self.dead:
                return Attempt(failure=self.dead, number=0), None
            services.hooks.pytest_vlm_attempt_start(candidate=backend.candidate, request=request)
            ticket = await self._admission(question, request)
            watch, entered = Stopwatch(question.on_text), self._clock.enter()
            try:
                attempt = await call(backend, request, watch, self._timeout, self._timing(question))
            except asyncio.CancelledError:
                services.books.withdraw(ticket)
                raise
            finally:
                seconds = self._clock.leave(entered)
            wait = self._after(attempt, question, tries)
            # Answers that arrived together stop their clocks before any of them is processed.
            await asyncio.sleep(0)
        attempt.number, attempt.final = ticket.attempt, wait is None
        if attempt.reply:
            reply = priced(attempt.reply, backend.price, None if backend.recorded else seconds)
            attempt.reply = replace(reply, frame=reply.frame or frame_of(request))
        if not backend.recorded:
            attempt.pictures = sum(len(visual.pictures) for visual in request.visuals)
        return attempt, wait

    async def _admission(self, question: Question, request: Request) -> Ticket:
        backend, services = self.backend, self._services
        spends = not backend.recorded and bool(
            backend.charges or backend.states_cost or backend.price
        )
        worst = worst_cost(request, backend.price) if spends else None
        async with services.admitting:  # in order, so that a budget ends on the last tasks
            while not services.draining:
                if ticket := services.books.admit(question.slot, backend.charges, worst):
                    break
                await asyncio.sleep(0.01)
            else:
                raise asyncio.CancelledError
        if ticket.paid and (task := asyncio.current_task()):
            services.paid_in_flight.add(task)
        return ticket

    def _after(self, attempt: Attempt, question: Question, tries: int) -> float | None:
        failure = attempt.failure
        if failure is None:
            self._throttle.answered()
            self._patience.answered()
            return None
        if failure.kind == "rate_limit":
            self._throttle.throttled(is_retry=tries > 1)
        wait = (
            None
            if question.slot.phase == "warmup"
            else self._patience.wait_before_retry(failure, tries)
        )
        if wait is None and not self.backend.recorded and self._patience.ends_candidate(failure):
            self.dead = self.dead or failure
        elif wait and failure.retry_after:
            self._throttle.pause(wait)
        return wait

    def _server_turn(self, request: Request) -> AbstractAsyncContextManager[None]:
        """Candidates on one server are timed one at a time. Pipelines may share a function."""
        alone = request.cold or self.backend.kind == "python"
        if self.backend.server and alone and self._concurrency == 1:
            return self._services.servers.setdefault(self.backend.server, asyncio.Lock())
        return nullcontext()

    def _timing(self, question: Question) -> Timing:
        backend, services = self.backend, self._services
        crowded = backend.shares_device or (services.crowded and not backend.exclusive)
        alone = question.slot.phase in ("warmup", "time_sample") or (
            self._concurrency == 1 and not services.options.fast
        )
        return "isolated" if alone and not crowded else "concurrent"

    def _settle(self, question: Question, attempt: Attempt) -> Record:
        record = make_record(question, attempt)
        self._services.books.record(record)
        if self._services.cache and record.status == "ok" and not record.cached:
            self._services.cache.keep(question, self.backend, attempt)
        return record


def _total_latency(attempt: Attempt, first_started: float | None) -> float | None:
    """From the first attempt's start to this one's end, with the waits between."""
    if not (attempt.reply and attempt.started_at and attempt.ended_at and first_started):
        return None
    own = (
        (attempt.ended_at - attempt.started_at) * 1000
        if attempt.failure
        else attempt.reply.latency_ms
    )
    return None if own is None else (attempt.started_at - first_started) * 1000 + own

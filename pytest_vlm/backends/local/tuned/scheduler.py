"""Continuous batching: which requests the model works on next."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter

from pytest_vlm.backends.local.device import PeakMemory
from pytest_vlm.backends.local.failures import generation_failure
from pytest_vlm.backends.local.job import Abandoned, Job
from pytest_vlm.backends.local.loading import Model
from pytest_vlm.backends.local.transcript import Transcript
from pytest_vlm.backends.local.tuned.batch import Batch
from pytest_vlm.backends.local.tuned.families import FAMILIES
from pytest_vlm.backends.local.tuned.kernels import tune
from pytest_vlm.backends.local.tuned.preparing import Prepared, Preparer, media_key
from pytest_vlm.core.errors import Failure

# Decoding is cheapest in a full batch, but filling one takes a CPU a minute. This share of the
# time spent on prompts goes to decoding anyway, so that short answers are recorded soon.
DECODE_SHARE = 0.02


@dataclass(eq=False)
class Ticket:
    job: Job
    prepared: Future[Prepared] | None = None
    transcript: Transcript | None = None
    alone: bool = False
    """It was in a batch that failed, and may be why."""


class Scheduler:
    def __init__(self, model: Model, say: Callable[[str], None]) -> None:
        self.model, self.say = model, say
        self._restore = tune(model.network, model.device)
        family = FAMILIES[model.network.config.model_type](model.network)
        self.batch = Batch(model, family)
        self.max_rows = model.device.max_batch
        on_cpu = model.device.kind == "cpu"
        self._tokens_a_row = 64 if on_cpu else 128
        self._media_ahead = 2 if on_cpu else 32
        self._preparer = Preparer(model, family)
        self._memory = PeakMemory(model.device)
        self._waiting: deque[Ticket] = deque()
        self._active: dict[Job, Ticket] = {}
        self._decode_credit = 0.0

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._active)

    def add(self, job: Job) -> None:
        """Questions about the same media stand together, in whatever order they arrive."""
        key = media_key(job.request)
        alike = [i for i, t in enumerate(self._waiting, 1) if media_key(t.job.request) == key]
        just_read = key and any(media_key(other.request) == key for other in self._active)
        self._waiting.insert(
            max(alike, default=0 if just_read else len(self._waiting)), Ticket(job)
        )

    def step(self) -> None:
        """One forward pass."""
        failure = None
        try:
            self._pass()
        except Abandoned:
            self._retire_unread()
        except Exception as error:
            failure = generation_failure(error)
        if failure:  # outside the handler, whose traceback holds the pass's memory
            self._recover(failure)
        for row in self.batch.rows[::-1]:  # from the last, so that fewer slots move
            if row.transcript.done:
                peak = self._memory.mib()
                row.job.finish(row.transcript.reply(timing="reused", peak_memory_mib=peak))
            if row.job.abandoned:
                row.job.drop()
                self.batch.remove(row)
                del self._active[row.job]

    def close(self, *, restore: bool) -> None:
        self._preparer.close()
        self.batch.vision.close()
        self._memory.close()
        if restore:
            self._restore()

    def _pass(self) -> None:
        started = perf_counter()
        running = len(self.batch.rows)
        # A few free rows are not worth a pass of their own.
        crowded = running > self.max_rows * 3 // 4
        if not (running and (crowded or self._decode_credit > 0)) and (entries := self._take()):

            def check() -> None:
                if all(job.abandoned for job, _, _ in entries):
                    raise Abandoned

            with self._clocks_stopped():
                self.batch.admit(entries, check)
            self._decode_credit += (perf_counter() - started) * DECODE_SHARE
        elif running:
            self.batch.decode()
            spent = perf_counter() - started
            self._decode_credit = max(self._decode_credit - spent, -spent)

    def _take(self) -> list[tuple[Job, Prepared, Transcript]]:
        """The waiting requests that fit into the batch and into one pass."""
        entries: list[tuple[Job, Prepared, Transcript]] = []
        coming: set[Hashable] = set()
        tokens, longest = 0, max((row.longest for row in self.batch.rows), default=0)
        while self._waiting and len(self._active) < self.max_rows:
            ticket = self._waiting[0]
            if self._active and (ticket.alone or next(iter(self._active.values())).alone):
                break
            with self._clocks_stopped():
                prepared = self._wait_for(ticket)
            if prepared is None:
                self._waiting.popleft()
                continue
            new = self.batch.new_tokens(prepared, coming)
            tokens += new
            longest = max(longest, len(prepared.ids) + prepared.prompt.max_tokens)
            if self._active and longest * (len(self._active) + 1) > self.batch.max_tokens:
                break
            # Questions about media that are being read come along, as they cost little.
            allowed = self.max_rows * self._tokens_a_row * (2 if new < len(prepared.ids) else 1)
            if entries and tokens > allowed:
                break
            job = self._waiting.popleft().job
            sent = ticket.transcript.sent if ticket.transcript else 0
            ticket.transcript = Transcript(self.model, prepared.prompt, job.watch, sent)
            ticket.prepared = None  # its pixels are freed after this pass
            self._active[job] = ticket
            coming.add(prepared.prefix_key)
            entries.append((job, prepared, ticket.transcript))
        self._prepare_ahead()
        for job, _, _ in entries:
            job.watch.start()
        return entries

    def _wait_for(self, ticket: Ticket) -> Prepared | None:
        if ticket.job.abandoned:
            ticket.job.drop()
            return None
        self._prepare_ahead()
        assert ticket.prepared is not None
        try:
            return ticket.prepared.result()
        except Exception as error:
            ticket.job.fail(generation_failure(error))
            return None

    def _prepare_ahead(self) -> None:
        media = set()
        for ticket in self._waiting:
            media.add(media_key(ticket.job.request))
            if len(media) > self._media_ahead:
                return
            ticket.prepared = ticket.prepared or self._preparer.submit(ticket.job.request)

    @contextmanager
    def _clocks_stopped(self) -> Iterator[None]:
        """Time spent on other requests' prompts counts against no running request's deadline."""
        started = perf_counter()
        watches = [row.job.watch for row in self.batch.rows]
        for watch in watches:
            watch.queued = True
        try:
            yield
        finally:
            for watch in watches:
                watch.started += perf_counter() - started
                watch.queued = False

    def _retire_unread(self) -> None:
        for job in self._active.keys() - {row.job for row in self.batch.rows}:
            job.drop()
            del self._active[job]

    def _recover(self, failure: Failure) -> None:
        """Start the failed batch again: halved if memory ran out, else one request at a time."""
        tickets = list(self._active.values())
        if not tickets:
            raise failure  # no request is to blame, so trying again would never end
        self._active.clear()
        held = self.batch.clear()
        starved = failure.kind == "out_of_memory"
        if starved:
            self.model.device.release()
            self.batch.vision.values_a_pass //= 2
        if len(tickets) == 1 and not (starved and (held and not tickets[0].alone)):
            tickets[0].job.fail(failure)
            self.max_rows = self.model.device.max_batch  # it was this task, not the batch's size
            return
        if starved and len(tickets) > 1:
            self.max_rows = len(tickets) // 2
            self.say(f"out of memory with {len(tickets)} tasks at once: trying {self.max_rows}")
        for ticket in reversed(tickets):
            ticket.alone = len(tickets) == 1 or not starved
            ticket.job.watch.queued = True
            self._waiting.appendleft(ticket)

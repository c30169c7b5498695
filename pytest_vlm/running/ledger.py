"""The one place where attempts are admitted and recorded, whichever process makes them."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import pluggy
from msgspec import Struct

from pytest_vlm.core.errors import UsageError, VlmError
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Digest, Task
from pytest_vlm.records import CandidateEntry, Run, RunWriter
from pytest_vlm.records.reader import Sent
from pytest_vlm.records.writer import stored
from pytest_vlm.running.cost import Budget

JUDGE = "\0judge"
"""Stands for the judge where a candidate's name is expected."""


class Stopped(VlmError):
    """The run can't go on, so nothing further is sent. What it has is on disk."""


class Ticket(Struct, frozen=True):
    """Leave to make one attempt. It ends with a record, or is withdrawn."""

    slot: Slot
    attempt: int
    paid: bool
    """It was noted as sent, so giving it up loses money."""


class Books(Protocol):
    """What an engine asks of the ledger. Under xdist each call goes to the controller."""

    def settled(self, slots: Sequence[Slot]) -> list[Record | None]:
        """Each slot's final record, or None if it is yet to be asked."""

    def admit(self, slot: Slot, charges: bool, worst_cost: float | None) -> Ticket | None:
        """Leave to send now, or None if it must ask again later.

        `worst_cost` is None for a candidate that spends nothing.
        """

    def withdraw(self, ticket: Ticket) -> None:
        """An admitted attempt was abandoned."""

    def record(self, record: Record) -> None: ...

    def loaded(self, name: str, entry: CandidateEntry) -> None:
        """What a candidate turned out to be."""

    def add_task(self, task: Task, candidate: str, media: dict[str, Digest]) -> None:
        """A task made by a Python test."""


class Ledger:
    """Safe to call from any thread."""

    def __init__(
        self, run: Run, writer: RunWriter, plugins: pluggy.PluginManager, retry_errors: bool
    ) -> None:
        self.run, self._writer, self._plugins = run, writer, plugins
        self.stopped: str | None = None
        self.write_failed = False
        self._lock = threading.RLock()
        # Apart from the other, so that a slow hook never holds up the event loop in `admit`.
        self._hook_lock = threading.RLock()
        self._attempts: Counter[Slot] = Counter()
        self.in_flight: dict[tuple[Slot, int], Ticket] = {}
        self.asked_by_tests: set[tuple[str, str]] = set()
        self._paying: set[str] = set()
        limit = run.manifest.options.budget
        self._budget = Budget(limit) if limit else None
        for record in run.records:
            self._count(record)
        self._settled = {
            slot: record
            for slot, record in run.counted.items()
            if record.status == "ok" or not (retry_errors or _was_turned_away(record))
        }
        plugins.register(self)

    def settled(self, slots: Sequence[Slot]) -> list[Record | None]:
        return [self._settled.get(slot) for slot in slots]

    def unsettle(self, slot: Slot) -> None:
        self._settled.pop(slot, None)

    def admit(self, slot: Slot, charges: bool, worst_cost: float | None) -> Ticket | None:
        payer = _payer(slot)
        with self._lock:
            attempt = self._attempts[slot] + 1
            if self._budget and worst_cost is not None and not self.stopped:
                if self._budget.is_spent(payer):
                    self.stopped = (
                        f"the budget of ${self._budget.limit:g} allows no further request "
                        f"(${self._budget.spent:.4g} spent)"
                    )
                elif not self._budget.reserve((slot, attempt), payer, worst_cost):
                    return None
            if self.stopped:
                raise Stopped(self.stopped)
            paid = charges or (worst_cost is not None and payer in self._paying)
            if paid:
                with self._writing():
                    self._writer.note(Sent(slot, attempt))
            self._attempts[slot] = attempt
            ticket = self.in_flight[slot, attempt] = Ticket(slot, attempt, paid)
            return ticket

    def withdraw(self, ticket: Ticket) -> None:
        with self._lock:
            self.in_flight.pop((ticket.slot, ticket.attempt), None)
            if self._budget:
                self._budget.release((ticket.slot, ticket.attempt))

    def wait_for_paid(self, seconds: float) -> None:
        """Workers that were interrupted with us may still hand in what they paid for."""
        deadline = time.monotonic() + seconds
        while any(t.paid for t in list(self.in_flight.values())) and time.monotonic() < deadline:
            time.sleep(0.02)

    def record(self, record: Record) -> None:
        with self._hook_lock:
            self._plugins.hook.pytest_vlm_record(record=record)

    @pluggy.HookimplMarker("pytest")(tryfirst=True)
    def pytest_vlm_record(self, record: Record) -> None:
        slot = record.slot
        with self._lock:
            with self._writing():
                self._writer.add_record(record)
            self.run.records.append(record)
            self._count(record)
            self.in_flight.pop((slot, record.attempt), None)
            if record.final:
                self.run.counted[slot] = self._settled[slot] = record
            metered = self._budget and self._budget.release((slot, record.attempt))
            if metered and record.status == "ok" and record.cost_usd is None:
                self.stopped = (
                    f"the budget can't be kept, because an answer of {record.candidate} came with "
                    "no cost or token count: give it an hourly price, or drop --vlm-budget"
                )

    def loaded(self, name: str, entry: CandidateEntry) -> None:
        manifest = self.run.manifest
        with self._lock:
            earlier = manifest.judge if name == JUDGE else manifest.candidates[name]
            # Until it is loaded or has answered, its identity is only this machine's guess.
            if (
                earlier
                and earlier.identity not in (None, entry.identity)
                and (earlier.load_seconds is not None or name in map(_payer, self._attempts))
            ):
                self.stopped = (
                    f"{entry.settings.name} is not the model that this run began with "
                    f"({earlier.identity}, now {entry.identity}): start a new run, on machines "
                    "with like devices and libraries"
                )
                raise Stopped(self.stopped)
            if name == JUDGE:
                manifest.judge = entry
            else:
                manifest.candidates[name] = entry
            with self._writing():
                self._writer.save(manifest)

    def add_task(self, task: Task, candidate: str, media: dict[str, Digest]) -> None:
        manifest = self.run.manifest
        with self._lock:
            known = self.run.tasks.setdefault(task.key, task)
            digests = [(manifest.media.setdefault(name, d), d) for name, d in media.items()]
            if stored(known) != stored(task) or any(old != new for old, new in digests):
                raise UsageError(f"this run holds another task {task.key}: give this one a new id")
            self.run.tasks[task.key] = task  # a stored one doesn't know where its media is
            self.asked_by_tests.add((task.key, candidate))
            if known is task:
                with self._writing():
                    self._writer.add_tasks([task])

    def close(self) -> None:
        with self._hook_lock, self._lock:
            self.stopped = self.stopped or "the run has ended"
            self._plugins.unregister(self)

    def _count(self, record: Record) -> None:
        slot = record.slot
        self._attempts[slot] = max(self._attempts[slot], record.attempt)
        entry = self.run.manifest.candidates.get(record.candidate)
        replayed = entry and entry.kind == "replay" and record.phase != "judge"
        if not (record.cached or replayed):
            if record.cost_usd and not (entry and entry.kind == "local"):
                self._paying.add(_payer(slot))
            if self._budget:
                self._budget.count(record, _payer(slot))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.stopped = f"the run folder can't be written ({error.strerror}): make room"
            self.write_failed = True
            raise Stopped(self.stopped) from None


def _was_turned_away(record: Record) -> bool:
    """No model saw it and nothing was billed, so any resume asks it again."""
    return not record.attempt or record.status in ("auth_error", "quota_exhausted")


def _payer(slot: Slot) -> str:
    return JUDGE if slot.phase == "judge" else slot.candidate

"""How many requests a candidate has in flight, and what it does when they fail."""

import asyncio
import random
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from pytest_vlm.backends.base import Backend
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.options import Options

LONGEST_WAIT = 120.0
"""Seconds. A server that asks for more is not tried again."""
_BACK_OFF = {
    "rate_limit": 0.5,
    "server_error": 0.25,
    "connection_error": 0.25,
    "broken_stream": 0.25,
}
_CAREFUL_ROUNDS = 4
"""Rounds of answers after a 429, with one request more in the last, before their number doubles."""
_HOPELESS = 5
"""Tasks in a row that fail for good before a candidate is doubted."""
_OUTAGE = 30.0
"""Seconds without an answer after which a server that used to answer is doubted."""
_RESTART = 3.0
"""Seconds for which a server that used to answer may refuse connections."""


def concurrency_of(backend: Backend, options: Options) -> int:
    """How many requests it is handed at once. A candidate's own limit is never exceeded."""
    own = backend.candidate.concurrency
    if backend.recorded:
        return backend.fast_concurrency
    if options.fast:
        asked = options.concurrency or own or backend.fast_concurrency
    else:
        asked = 1 if backend.exclusive else options.concurrency or 1
    return min(asked, own or asked)


class Throttle:
    """Admits requests in order. Under 429s it admits fewer, and recovers as they stop."""

    def __init__(self, most: int) -> None:
        self._most = self._limit = most
        self._proven = most
        """What the server is known to take. More is tried only while no retry is at stake."""
        self._in_flight = self._retries_in_flight = 0
        self._waiting: deque[tuple[asyncio.Future[None], bool]] = deque()
        self._paused_until = 0.0
        self._answers = self._clean_rounds = 0

    @asynccontextmanager
    async def turn(self, is_retry: bool) -> AsyncIterator[None]:
        admitted = asyncio.get_running_loop().create_future()
        self._waiting.append((admitted, is_retry))
        self._admit()
        try:
            await admitted
            while (pause := self._paused_until - monotonic()) > 0:
                await asyncio.sleep(pause)
            yield
        finally:
            if not admitted.cancelled():
                self._in_flight -= 1
                self._retries_in_flight -= is_retry
            self._admit()

    def answered(self) -> None:
        self._answers += 1
        if self._answers >= self._limit:
            self._answers, self._clean_rounds = 0, self._clean_rounds + 1
            if self._clean_rounds > _CAREFUL_ROUNDS:
                self._proven = self._limit
                self._limit = min(self._most, 2 * self._limit)
            elif self._clean_rounds == _CAREFUL_ROUNDS - 1:
                self._limit = min(self._most, self._limit + 1)

    def throttled(self, is_retry: bool) -> None:
        """Call within the refused request's turn. The others in flight are what the server took."""
        taken = min(self._limit, self._in_flight - 1)
        self._limit = self._proven = max(1, taken // 2 if is_retry else taken)
        self._answers = self._clean_rounds = 0

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def _admit(self) -> None:
        while self._waiting:
            waiter, is_retry = self._waiting[0]
            if self._in_flight >= (
                self._proven if is_retry or self._retries_in_flight else self._limit
            ):
                return
            self._waiting.popleft()
            if not waiter.cancelled():
                self._in_flight += 1
                self._retries_in_flight += is_retry
                waiter.set_result(None)


class Patience:
    """Decides on retries, so that a broken candidate costs seconds and a slow minute nothing."""

    def __init__(self, retries: int, remote: bool) -> None:
        self._retries, self._remote = retries, remote
        self._last_answer: float | None = None
        self._lost_in_a_row = 0
        self._unanswered_at: list[float] = []
        self._jitter = random.Random()

    def answered(self) -> None:
        self._last_answer = monotonic()
        self._lost_in_a_row = 0
        self._unanswered_at.clear()

    def wait_before_retry(self, failure: Failure, tries: int) -> float | None:
        """Seconds, or None to give the task up."""
        if not failure.transient or tries > self._retries:
            return None
        if self._lost_in_a_row >= _HOPELESS and self._silent_for(_OUTAGE):
            return None
        if failure.kind not in _BACK_OFF:
            return 0.0
        if failure.retry_after is not None:
            return failure.retry_after if failure.retry_after <= LONGEST_WAIT else None
        doublings = tries - 1 + (self._lost_in_a_row if self._last_answer else 0)
        return _BACK_OFF[failure.kind] * 2.0 ** min(doublings, 5) * self._jitter.uniform(0.8, 1.2)

    def ends_candidate(self, failure: Failure) -> bool:
        """Note a task that failed for good. True if no further one should be sent."""
        if failure.transient:
            self._lost_in_a_row += 1
        if not (self._remote and failure.kind in ("connection_error", "timeout")):
            self._unanswered_at.clear()
            return failure.fatal
        self._unanswered_at.append(monotonic())
        in_a_row, seconds = len(self._unanswered_at), monotonic() - self._unanswered_at[0]
        if failure.fatal or self._last_answer is None:
            return failure.fatal or in_a_row >= 3
        if failure.unreachable:
            return in_a_row >= 3 and seconds > _RESTART
        # A hang-up or a timeout may be one picture's fault, and its questions stand together.
        return in_a_row >= 2 * _HOPELESS and self._silent_for(_OUTAGE)

    def _silent_for(self, seconds: float) -> bool:
        return self._last_answer is None or monotonic() - self._last_answer > seconds

"""What an attempt cost, and whether the budget allows another."""

import math
from collections import Counter
from collections.abc import Hashable
from time import perf_counter

from msgspec.structs import replace

from pytest_vlm.analysis.cost import CUT_SHORT
from pytest_vlm.core.candidate import Price
from pytest_vlm.core.exchange import Reply, Request
from pytest_vlm.core.record import Record

_MOST_TOKENS_A_PICTURE = 4000


def priced(reply: Reply, price: Price | None, seconds: float | None) -> Reply:
    """The reply with its stated cost, else one estimated from `price`, else none."""
    if reply.cost_usd is not None:
        return replace(reply, cost_source=reply.cost_source or "actual")
    cost = _estimate(reply, price, seconds) if price else None
    return replace(reply, cost_usd=cost, cost_source="unknown" if cost is None else "estimated")


def repriced(reply: Reply, price: Price | None) -> Reply:
    """A cached reply at today's price per token. A stated or hourly cost stays what it was."""
    if reply.cost_source == "actual" or (price and price.hour is not None):
        return reply
    return priced(replace(reply, cost_usd=None), price, None)


def _estimate(reply: Reply, price: Price, seconds: float | None) -> float | None:
    if price.hour is not None:
        return None if seconds is None else price.hour * seconds / 3600
    assert price.input is not None and price.output is not None  # noqa: PT018
    if reply.input_tokens is None or reply.output_tokens is None:
        return None
    cached = reply.cached_tokens or 0
    cached_price = price.input if price.cached_input is None else price.cached_input
    reading = (reply.input_tokens - cached) * price.input + cached * cached_price
    return (reading + reply.output_tokens * price.output) / 1e6


def worst_cost(request: Request, price: Price | None) -> float:
    """What the request costs if the model writes up to its limit, as far as a price tells."""
    pictures = sum(len(visual.pictures) for visual in request.visuals)
    tokens = len(request.prompt) + len(request.system or "") + pictures * _MOST_TOKENS_A_PICTURE
    longest = Reply("", input_tokens=tokens, output_tokens=request.max_tokens)
    return priced(longest, price, None).cost_usd or 0.0


class BusyClock:
    """Shares a machine's time among the requests in flight, for an hourly price."""

    def __init__(self) -> None:
        self._reading, self._read_at, self._in_flight = 0.0, 0.0, 0

    def enter(self) -> float:
        return self._advance(+1)

    def leave(self, entered: float) -> float:
        return self._advance(-1) - entered

    def _advance(self, change: int) -> float:
        now = perf_counter()
        if self._in_flight:
            self._reading += (now - self._read_at) / self._in_flight
        self._read_at, self._in_flight = now, self._in_flight + change
        return self._reading


class Budget:
    """Requests fly together only while the worst that they could cost fits.

    Nearer the limit they go one at a time, while one as dear as the dearest so far fits.
    """

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.spent = 0.0
        self._dearest: dict[str, float] = {}
        self._answers: Counter[str] = Counter()
        self._reserved: dict[Hashable, float] = {}

    def is_spent(self, payer: str) -> bool:
        if self._reserved:
            return False
        # The margin keeps a sum such as 10 x 0.01 from exceeding 0.1 in binary.
        next_total = self.spent + self._dearest.get(payer, 0.0)
        return self.spent >= self.limit or next_total > self.limit * (1 + 1e-9)

    def reserve(self, ticket: Hashable, payer: str, worst: float) -> bool:
        """False if the request must wait for those in flight."""
        amount = max(worst, 2 * self._dearest.get(payer, math.inf))
        if not worst and self._reserved and len(self._reserved) >= self._answers[payer]:
            return False  # with no bound on a cost, no more are risked than have been seen
        if self._reserved and self.spent + sum(self._reserved.values()) + amount > self.limit:
            return False
        self._reserved[ticket] = amount
        return True

    def release(self, ticket: Hashable) -> bool:
        return self._reserved.pop(ticket, None) is not None

    def count(self, record: Record, payer: str) -> None:
        if record.cost_usd is not None:
            self.spent += record.cost_usd
            if record.phase != "warmup":  # it is far cheaper than a task
                self._answers[payer] += 1
                self._dearest[payer] = max(self._dearest.get(payer, 0.0), record.cost_usd)
        elif record.status in CUT_SHORT:
            self.spent += self._dearest.get(payer, 0.0)  # it may have been billed in full

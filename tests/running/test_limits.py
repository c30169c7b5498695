"""Back-off, the budget, and looking ahead."""

import random
import threading

from hypothesis import given, settings
from hypothesis import strategies as st

import pytest_vlm
from pytest_vlm.core.record import Record
from pytest_vlm.running.cost import Budget
from tests.scripted_server import ScriptedServer, answer, error
from tests.workspace import right


def test_a_server_that_takes_four_at_a_time_loses_no_task(workspace):
    seats = threading.Semaphore(4)

    def script(seen):
        if not seats.acquire(blocking=False):
            return error(429)
        threading.Event().wait(0.02)
        seats.release()
        return "yes"

    with ScriptedServer(script) as server:
        results = pytest_vlm.run(list(map(right, range(150))), server.backend, fast=True)
    assert results.passed
    assert len(server.requests) < 150 * 1.6


def test_concurrency_recovers_after_429s(workspace):
    meeting = threading.Barrier(16)
    met = threading.Event()

    def script(seen):
        turn = len(server.requests)
        if turn <= 16:
            return error(429, retry_after=0)
        if turn > 150 and not met.is_set():
            meeting.wait(20)
            met.set()
        return "yes"

    with ScriptedServer(script) as server:
        tasks = list(map(right, range(200)))
        pytest_vlm.run(tasks, server.backend, fast=True, concurrency=16, retries=9)
    assert met.is_set()


def test_endpoints_are_timed_side_by_side_after_every_warm_up(workspace):
    meeting = threading.Barrier(2)

    def script(slow_warm_up):
        def respond(seen):
            if "warm-up" in seen.prompt:
                return answer(delay=slow_warm_up)
            meeting.wait(20)
            return "yes"

        return respond

    with ScriptedServer(script(0)) as one, ScriptedServer(script(0.2)) as two:
        results = pytest_vlm.run(list(map(right, range(5))), [one.backend, two.backend])
    assert results.passed
    warmed = max(record.ended_at for record in results.run.records if record.phase == "warmup")
    assert all(record.started_at >= warmed for record in results.records)
    assert {record.timing for record in results.records} == {"isolated"}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(0.01, 5), st.floats(0.001, 0.01), st.integers())
def test_a_budget_is_never_exceeded_by_requests_of_like_cost(limit, cost, seed):
    chance = random.Random(seed)
    budget, in_flight = Budget(limit / 10 + cost), []
    for ticket in range(2000):
        if budget.is_spent("a"):
            break
        if chance.random() < 0.8 and len(in_flight) < 32 and budget.reserve(ticket, "a", 0):
            in_flight.append(ticket)
        elif in_flight:
            budget.release(in_flight.pop(0))
            budget.count(Record(task_id="", task_file="", candidate="a", cost_usd=cost), "a")
        assert budget.spent + len(in_flight) * cost <= budget.limit * (1 + 1e-9)


def test_a_budget_ends_on_the_last_tasks(workspace):
    with ScriptedServer(answer("yes", delay=0.01, tokens=(1000, 100))) as server:
        candidate = {"backend": server.backend, "price": {"input": 1, "output": 10}}
        results = pytest_vlm.run(list(map(right, range(150))), candidate, fast=True, budget=0.2)
    answered = {int(record.task_id) for record in results.records}
    assert len(answered) == 100
    assert answered >= set(range(90))

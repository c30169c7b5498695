"""When a candidate is given up, and what a resume asks again."""

import pytest

import pytest_vlm
from pytest_vlm.core.errors import Failure
from pytest_vlm.running import throttle
from tests.scripted_server import ScriptedServer, answer, error
from tests.workspace import right

REFUSED = Failure("connection_error", "", transient=True, unreachable=True)
HUNG_UP = Failure("connection_error", "", transient=True)
TIMEOUT = Failure("timeout", "", transient=True)


@pytest.fixture
def tasks_until_stopped(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(throttle, "monotonic", lambda: now[0])

    def count(failure, seconds_each, answered=True):
        patience = throttle.Patience(retries=2, remote=True)
        if answered:
            patience.answered()
        for number in range(1, 41):
            now[0] += seconds_each
            if patience.ends_candidate(failure):
                return number
        return None

    return count


@pytest.mark.parametrize("failure", [REFUSED, HUNG_UP, TIMEOUT])
def test_a_server_that_never_answered_is_given_up_soon(tasks_until_stopped, failure):
    assert tasks_until_stopped(failure, 0.01, answered=False) == 3


def test_a_restart_is_waited_for_and_a_death_is_not(tasks_until_stopped):
    assert tasks_until_stopped(REFUSED, 0.01) is None
    assert tasks_until_stopped(REFUSED, 2) == 3


@pytest.mark.parametrize("failure", [HUNG_UP, TIMEOUT])
def test_a_few_questions_on_one_bad_picture_stop_nothing(tasks_until_stopped, failure):
    assert tasks_until_stopped(failure, 600) == 10


def test_a_hopeless_candidates_timeouts_are_not_retried():
    patience = throttle.Patience(retries=2, remote=False)
    assert patience.wait_before_retry(TIMEOUT, 1) == 0
    for _ in range(5):
        patience.ends_candidate(TIMEOUT)
    assert patience.wait_before_retry(TIMEOUT, 1) is None


@pytest.mark.parametrize("status", [401, 402])
def test_a_plain_resume_asks_what_a_key_or_quota_turned_away(workspace, status):
    tasks = list(map(right, range(4)))
    with ScriptedServer(["yes", error(status)]) as server:
        assert not pytest_vlm.run(tasks, server.backend, out="out", warmup=0).passed
        server.script = "yes"
        resumed = pytest_vlm.run(tasks, server.backend, out="out", warmup=0, resume=True)
    assert [record.score for record in resumed.records] == [1] * 4


def test_a_moderated_request_leaves_the_cost_known(workspace):
    refusal = error(400, "filtered", code="content_filter")
    with ScriptedServer([refusal, answer("yes")]) as server:
        candidate = {"backend": server.backend, "price": {"input": 1, "output": 1}}
        results = pytest_vlm.run(list(map(right, range(3))), candidate, budget=1, warmup=0)
    assert sorted(r.outcome for r in results.records) == ["correct", "correct", "refused"]
    assert results.summary.candidates["model"].cost_per_item > 0

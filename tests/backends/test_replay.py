import json

import pytest

import pytest_vlm
from tests.workspace import failing, right, wrong


def test_omls_published_answers_give_its_published_scores(workspace, shared_data):
    published = shared_data / "oml" / "smolvlm2-published.jsonl"
    results = pytest_vlm.run(shared_data / "oml" / "tasks.jsonl", f"replay:{published}")
    lines = map(json.loads, published.read_text("utf-8").splitlines())
    theirs = {x["task_id"]: x for x in lines if (x["phase"], x["repetition"]) == ("measurement", 1)}
    assert len(results.records) == 102
    for record in results.records:
        assert record.score == pytest.approx(theirs[record.task_id]["score"])
        assert record.latency_ms == pytest.approx(theirs[record.task_id]["latency_ms"], abs=1e-3)
    assert round(results.summary.candidates["smolvlm2-published"].score, 4) == 0.6895


def test_it_invents_no_timing_cost_or_answer(workspace):
    workspace.tasks(
        {"task_id": 1, "response": "yes"},
        {"task_id": "2", "response": "yes", "latency_ms": 40, "cost_usd": 0.5},
        name="a.jsonl",
    )
    run = pytest_vlm.run([right(1), right(2), right(3)], "replay:a.jsonl", repetitions=2).run
    seen = {
        (r.task_id, r.repetition): (r.status, r.timing, r.latency_ms, r.cost_usd)
        for r in run.records
    }
    assert seen["1", 1] == ("ok", None, None, None)
    assert seen["2", 1] == ("ok", "isolated", 40, 0.5)
    assert seen["2", 2][1] == "reused"
    assert seen["3", 1][0] == "input_error"


def test_a_run_folder_replays_as_it_was(workspace):
    workspace.tasks(right(1), failing(2))
    workspace.tasks(wrong(1), name="tasks/u.jsonl")
    first = pytest_vlm.run("tasks", ["python:echo:answer", "mock"], out="out")
    with pytest.raises(pytest_vlm.UsageError, match="#NAME"):
        pytest_vlm.run("tasks", "replay:out")

    def seen(results):
        own = (record for record in results.records if record.candidate == "answer")
        return {record.key: (record.status, record.score, record.latency_ms) for record in own}

    assert seen(pytest_vlm.run("tasks", "replay:out#answer")) == seen(first)


def test_one_answer_replayed_twice_shows_no_consistency(workspace):
    workspace.tasks({"task_id": 1, "response": "yes"}, name="a.jsonl")
    assert not pytest_vlm.run(
        right(1), "replay:a.jsonl", repetitions=2, gates="consistency>=1"
    ).passed

"""Worked examples: a task, a response, and the right score and outcome. Model-labelled."""

import json
from pathlib import Path

import pytest

from pytest_vlm.core.exchange import Reply
from pytest_vlm.tasks import load_tasks

CASES = Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", CASES, ids=range(1, len(CASES) + 1))
def test_case(score, line):
    case = json.loads(line)
    result = score(case["task"], case["response"])
    assert (result.value, result.outcome) == (
        pytest.approx(case["score"], abs=1e-4),
        case["outcome"],
    )
    assert result.outcome == "correct" or result.details["reason"].endswith(".")


def test_published_oml_answers_get_their_published_scores(scorers, shared_data):
    folder = shared_data / "oml"
    [file] = load_tasks([folder / "tasks.jsonl"], folder, scorers)
    lines = (folder / "smolvlm2-published.jsonl").read_text(encoding="utf-8").splitlines()
    tasks = {task.id: task for task in file.tasks}
    records = [record for record in map(json.loads, lines) if record["phase"] != "warmup"]
    scores = [scorers.score(tasks[r["task_id"]], Reply(r["response_text"])).value for r in records]
    assert len(tasks) == 102
    assert scores == [record["score"] for record in records]
    assert round(sum(scores) / len(scores), 4) == 0.6895

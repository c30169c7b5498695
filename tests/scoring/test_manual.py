"""docs/tasks.md tells the truth."""

import json
import re
from pathlib import Path

import pytest

from pytest_vlm.core.exchange import Reply
from pytest_vlm.scoring.builtin import SHIPPED
from pytest_vlm.scoring.structured.logic import ARITY
from pytest_vlm.tasks import load_tasks

PAGE = (Path(__file__).parents[2] / "docs" / "tasks.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("block", re.findall(r"```jsonl\n(.*?)```", PAGE, re.DOTALL), ids=len)
def test_its_tasks_load_and_can_be_answered(scorers, tmp_path, block):
    (tmp_path / "media").mkdir()
    for name in re.findall(r"media/\w+\.png", block):
        (tmp_path / name).touch()
    (tmp_path / "t.jsonl").write_text(block, encoding="utf-8")
    [file] = load_tasks([tmp_path / "t.jsonl"], tmp_path, scorers)
    assert {scorers.score(t, Reply(scorers.ideal_response(t))).value for t in file.tasks} == {1}


def test_its_outcomes(score):
    rows = re.findall(r"^\| `([\"\d-].*?)` \| `(.+?)` \| (\w+) \|$", PAGE, re.MULTILINE)
    assert len(rows) > 10
    for expected, response, outcome in rows:
        assert score({"expected": json.loads(expected)}, response).outcome == outcome, response


def test_it_names_every_scorer_and_operator():
    assert [name for name in (*SHIPPED, *ARITY) if f"`{name}`" not in PAGE] == []

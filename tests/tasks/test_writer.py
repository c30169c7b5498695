import json

import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.tasks import write_tasks


def ids(path):
    return [json.loads(line).get("id") for line in path.read_text(encoding="utf-8").splitlines()]


def test_written_ids_are_those_that_the_loader_would_give(load, tmp_path):
    lines = [{"defaults": {"prompt": "Café?"}}, {"media": "a.png"}, {"id": "x", "expected": 1}]
    write_tasks(tmp_path / "new" / "t.jsonl", lines)
    assert ids(tmp_path / "new" / "t.jsonl") == [None, *(task.id for task in load(*lines))]


def test_appending_keeps_lines_apart_and_ids_unique(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text('{"id": "x", "prompt": "p"}', encoding="utf-8")
    write_tasks(path, [{"prompt": "q"}], append=True)
    write_tasks(path, [{"prompt": "q"}] * 2, append=True)
    with pytest.raises(TaskError, match="already has a task 'x'"):
        write_tasks(path, [{"prompt": "r"}, {"id": "x", "prompt": "s"}], append=True)
    first = ids(path)[1]
    assert ids(path) == ["x", first, f"{first}-2", f"{first}-3"]

import json

import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.scoring import Scorers, builtin
from pytest_vlm.tasks import load_tasks


@pytest.fixture
def load(tmp_path):
    """The tasks of tasks/t.jsonl, given as its bytes or its lines. tasks/a.png exists."""
    path = tmp_path / "tasks" / "t.jsonl"
    path.parent.mkdir()
    path.with_name("a.png").write_bytes(b"never decoded")

    def load(*lines):
        encoded = (
            line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n" for line in lines
        )
        path.write_bytes(b"".join(encoded))
        return load_tasks([path], tmp_path, Scorers(hooks_from(builtin)))[0].tasks

    return load


@pytest.fixture
def problems(load):
    def problems(*lines):
        with pytest.raises(TaskError) as raised:
            load(*lines)
        return raised.value.problems

    return problems

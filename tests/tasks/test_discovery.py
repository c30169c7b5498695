import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.tasks import find_task_files

TASK = b'{"prompt": "p"}\n'


@pytest.mark.parametrize(
    ("content", "taken"),
    [
        (TASK, True),
        (b'{"promt": "p", "expectd": 1}', True),
        (b'{"question": "p", "answer": 1}', True),
        (b'{"defaults": {}}', True),
        (b'{"title": "mine"}\n' + TASK, True),
        (b'{"title": "mine"}\n{"prompt": "p",}', True),
        (b'{"task_id": "a", "response": "b"}\n' + TASK, True),
        (b"{'prompt': 'p'}", True),
        (b"[" + TASK + b"]", True),
        (TASK.decode().encode("utf-16"), True),
        (b'{"task_id": "a", "response": "b", "prompt": "p"}\n{"task_id": "b", "resp', False),
        (b'{"task_id": "a", "response_text": "b", "media": [], "expected_keywords": []}', False),
        (b'{"level": "info", "message": "started"}', False),
        (b'{"messages": [{"role": "user"}]}', False),
        (b'{"file_name": "a.png", "text": "a caption"}', False),
    ],
)
def test_only_what_is_plainly_something_else_is_left_alone(tmp_path, content, taken):
    path = tmp_path / "file.jsonl"
    path.write_bytes(content)
    assert find_task_files([tmp_path]) == [path] * taken
    assert find_task_files([path]) == [path]


def test_folders(tmp_path):
    kept = ["a.jsonl", "b/C.JSONL", "b/d/e.jsonl"]
    others = [".git/t.jsonl", "._a.jsonl", "env/pyvenv.cfg", "env/t.jsonl", "notes.txt"]
    others += ["run/records.jsonl", "run/manifest.json", "run/tasks.jsonl"]
    for name in others + kept[::-1]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(TASK)
    assert find_task_files([tmp_path, tmp_path / "b"]) == [tmp_path / name for name in kept]
    with pytest.raises(TaskError, match="no such file or folder"):
        find_task_files([tmp_path / "gone"])

import io
import random

import pytest
from PIL import Image

from pytest_vlm.cli.app import main
from pytest_vlm.tasks import write_tasks


@pytest.fixture
def validate(tmp_path, monkeypatch, capsys):
    """The exit code and the output for tasks/t.jsonl, beside a.png, its copy and half of it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "tasks").mkdir()
    picture = io.BytesIO()
    Image.frombytes("L", (80, 40), random.Random(0).randbytes(3200)).save(picture, "PNG")
    for name, size in (("a.png", None), ("copy.png", None), ("half.png", 1500)):
        (tmp_path / "tasks" / name).write_bytes(picture.getvalue()[:size])

    def validate(*lines):
        write_tasks(tmp_path / "tasks" / "t.jsonl", lines)
        with pytest.raises(SystemExit) as raised:
            main(["validate"])
        return raised.value.code, "".join(capsys.readouterr()).splitlines()

    return validate


def test_sound_tasks(validate, tmp_path):
    answers = tmp_path / "tasks" / "answers.jsonl"
    answers.write_text('{"task_id": "a", "response": "b"}', encoding="utf-8")
    code, lines = validate(
        {"defaults": {"prompt": "Where?", "media": "a.png"}},
        {"expected": [1, 2, 80, 40], "scoring": {"type": "box", "scale": 1000}},
        {"expected": "left"},
        {"prompt": "Describe it."},
    )
    assert code == 0
    assert lines == [
        "note: tasks/answers.jsonl: left alone, as no line is like a task",
        "note: tasks/t.jsonl:4: no `expected`, so it is timed but not scored",
        "3 tasks in 1 file, with 1 media file: no problems",
    ]


def test_each_kind_of_problem_in_one_pass(validate):
    rule = {"id": "small", "logic": {"<": [{"var": "n"}, 1]}}
    bad = [
        ({"media": "half.png"}, "half.png"),
        ({"media": "gone.png"}, "not found"),
        ({"expected": {"n": "1"}, "scoring": {"schema": {"required": ["m"]}}}, "scores 0.00"),
        ({"expected": {"n": 1}, "scoring": {"rules": [rule]}}, "fails the rule 'small'"),
        ({"expected": "INV-1", "scoring": {"pattern": r"\d{3}"}}, "scores 0.00"),
        ({"media": "a.png", "expected": [1, 2, 40, 80], "scoring": "box"}, "outside the 80x40"),
        ({"expected": "A", "options": ["x", "x"]}, "`options` are the same"),
        ({"prompt": "p", "media": "copy.png", "expected": 1}, "duplicate of tasks/t.jsonl:1"),
        ({"prompt": "p", "media": "a.png", "expected": 2}, "another `expected`"),
    ]
    code, lines = validate(
        {"prompt": "p", "media": "a.png", "expected": 1},
        *({"prompt": f"q{number}", **line} for number, (line, _) in enumerate(bad)),
    )
    assert code == 2
    assert lines[-1] == "9 problems in 1 file"
    for number, (_, message) in enumerate(bad, start=2):
        assert lines[number - 2].startswith(f"tasks/t.jsonl:{number}: ")
        assert message in lines[number - 2]


def test_no_tasks_is_a_problem(validate):
    code, [line] = validate()
    assert code == 2
    assert line.startswith("no tasks in tasks: ")

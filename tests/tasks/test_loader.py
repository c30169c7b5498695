import hashlib
import json
from pathlib import Path

import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.scoring import Scorers, builtin
from pytest_vlm.tasks import load_tasks, parse_task, write_tasks

SCORERS = Scorers(hooks_from(builtin))
LINES = [
    {"id": "a", "prompt": "Café?\u2028", "media": "a.png", "expected": "é"},
    {"id": "b", "prompt": "How many?", "expected": 3},
]
CLEAN = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in LINES)


def test_every_field(load):
    line = {"id": 7, "prompt": "p", "system": "s", "media": ["a.png"] * 2, "expected": 1.5}
    line |= {"scoring": "numeric", "rubric": "r", "tags": ["OCR", "Bar-Chart", "ocr", "", 2024]}
    [task] = load(b"\n", line | {"min_score": 1, "max_tokens": 9, "metadata": {"k": [1]}})
    assert (task.key, task.line, task.system, task.rubric) == ("tasks/t.jsonl::7", 2, "s", "r")
    assert [media.name for media in task.media] == ["tasks/a.png"] * 2
    assert (task.tags, task.scoring) == (("ocr", "bar_chart", "2024"), {"type": "numeric"})
    assert (task.min_score, task.max_tokens, task.metadata) == (1, 9, {"k": [1]})


def test_the_default_id_follows_the_question_and_media_alone(load):
    first, other = load({"prompt": "p", "media": "a.png", "expected": 1}, {"prompt": "p"})
    [edited] = load(b"\n", {"prompt": "p", "media": ["a.png"], "expected": 2, "tags": "x"})
    assert first.id == edited.id != other.id


def test_defaults(load):
    shared = {"prompt": "p", "tags": ["a"], "scoring": {"type": "numeric", "abs_tol": 1}}
    tasks = load(
        {"id": "above", "prompt": "own"},
        {"defaults": shared},
        {"id": "adds", "expected": 1, "scoring": {"strict": True}},
        {"id": "replaces", "expected": 1, "scoring": {"type": "numeric"}, "tags": ["b"]},
        {"defaults": {"scoring": None, "system": "s"}},
        {"id": "below"},
    )
    assert [(task.prompt, task.system, task.tags, task.scoring) for task in tasks] == [
        ("own", None, (), {}),
        ("p", None, ("a",), {"type": "numeric", "abs_tol": 1, "strict": True}),
        ("p", None, ("b",), {"type": "numeric"}),
        ("p", "s", ("a",), {}),
    ]


def test_a_slip_in_defaults_is_reported_once(problems):
    found = problems({"defaults": {"prompt": "p", "tag": "x"}}, {"id": "a"}, {"id": "b"})
    assert found == ("tasks/t.jsonl:1: unknown field 'tag': did you mean 'tags'?",)


@pytest.mark.parametrize(
    ("line", "expected", "scoring"),
    [
        ({"expected_keywords": ["x"]}, ["x"], {"type": "keywords"}),
        ({"expected_keywords": []}, None, {}),
        ({"scoring": {"type": "keyword_coverage"}}, None, {}),
        (
            {"scoring": {"type": "numeric_tolerance", "target": 0, "absolute_tolerance": 0.5}},
            0,
            {"type": "numeric", "abs_tol": 0.5, "strict": True},
        ),
    ],
)
def test_oml_lines(load, line, expected, scoring):
    metadata = {"category": "chart-qa"}
    [task] = load({"schema_version": "1.2", "prompt": "p", "metadata": metadata, **line})
    assert (task.expected, task.scoring) == (expected, scoring)
    assert (task.tags, task.metadata) == (("chart_qa",), metadata)


def test_every_problem_is_reported_together(problems):
    found = problems(
        {"id": "a", "prompt": "p"},
        b"{oops}\n",
        {"id": "b", "media": "gone.png", "scoring": "exat"},
        {"id": "a", "prompt": "q"},
    )
    assert [problem.split(": ")[0] for problem in found] == [f"tasks/t.jsonl:{n}" for n in "23334"]
    assert "also on line 1" in found[-1]


def test_a_misspelt_field_hides_no_other_problem(problems):
    found = problems(
        {"id": "a", "prompt": "p", "media": "gone.png", "expeced": 1}, {"id": "a", "prompt": "q"}
    )
    assert ["expeced" in found[0], "gone.png" in found[1], "duplicate" in found[2]] == [True] * 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"promt": "p"}, "unknown field 'promt': did you mean 'prompt'?"),
        ({"prompt": "p", "answer": 1}, "did you mean 'expected'?"),
        ({"prompt": "p", "Image": "a.png"}, "did you mean 'media'?"),
        ({"prompt": "p", "schema": {}}, "move it inside `scoring`"),
        ({"prompt": "p", "zzz": 1}, "move it inside `metadata`"),
        ({"prompt": " "}, "no `prompt`"),
        ({"prompt": ["p"]}, "`prompt` must be a text, not a list"),
        ({"prompt": "p", "min_score": 80}, "`min_score` must be a number <= 1"),
        ({"prompt": "p", "id": "a\nb"}, "on one line"),
        ({"prompt": "p", "media": [1]}, "`media[0]` must be a text"),
        ({"prompt": "p", "schema_version": "2.0"}, "1.0, 1.1, 1.2"),
        ({"defaults": {}, "prompt": "p"}, "a line of its own"),
        ({"defaults": []}, "holds fields"),
        ({"defaults": {"id": "a"}}, "can't be shared"),
        ({"task_id": "a", "response": "b"}, "replay:"),
        (b'{"prompt": "p"},', "comma at the end"),
        (b'{"prompt": "p",}', "comma before the closing"),
        (b"{'prompt': 'p'}", "double quotes"),
        ("{“prompt”: “p”}".encode(), "straight quotes"),
        (b'{prompt: "p"}', "name in double quotes"),
        (b'{"prompt": "p", "expected": True}', "lower case"),
        (b'{"prompt": "p", "expected": 007}', "leading zero"),
        (b'{"prompt": "p", "expected": 1,5}', "decimal point"),
        (b'{"prompt": "p", "media": "C:\\Users\\a.png"}', "backslash"),
        (b'{"prompt": "p"}{"prompt": "q"}', "a line of its own"),
        (b'{"prompt": "it\'s', "close its quotes"),
        (b'{"prompt": "p" "id": "a"}', "column 16"),
        (b'{"prompt": "p", "expected": 1e999}', "out of range"),
        (b"# my tasks", "no comments"),
        (b"image,question", "one {...}"),
        (b"42", "not a JSON object"),
        (b'{"metadata":' + b"[" * 70 + b"]" * 70 + b"}", "more than 64 deep"),
        (b'{"metadata":' + b"[" * 100_000, "more than 64 deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_gets_its_remedy(problems, line, message):
    [problem] = problems(line)
    assert problem.startswith("tasks/t.jsonl:1: ")
    assert message in problem


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n \n" + CLEAN.replace("\n", "  \n\n\t"),
        CLEAN.rstrip("\n"),
        CLEAN.replace("\n", "\n\ufeff"),
    ],
)
def test_files_as_people_save_them(load, saved):
    tasks = load(saved.encode())
    assert [(task.id, task.prompt, task.expected) for task in tasks] == [
        (line["id"], line["prompt"], line["expected"]) for line in LINES
    ]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        *[(CLEAN.encode(name), "save it as UTF-8") for name in ("utf-16", "utf-16-be", "utf-32")],
        (CLEAN.encode("cp1252", "ignore"), "save it as UTF-8"),
        (json.dumps(LINES).encode(), "JSON array"),
        (json.dumps(LINES, indent=2).encode(), "JSON array"),
        ("\n".join(json.dumps(line, indent=2) for line in LINES).encode(), "several lines"),
        (b'{"id": "a",\n "prompt": "p",\n "expected": 1}\n', "several lines"),
        (json.dumps({"tasks": LINES}).encode(), "on a line of its own"),
    ],
    ids=range(9),
)
def test_a_file_in_another_form_gets_one_message(problems, saved, cause):
    [problem] = problems(saved)
    assert cause in problem


def test_limits(problems, monkeypatch):
    assert len(problems(b"x\n" * 5000)) == 1001
    monkeypatch.setattr("pytest_vlm.tasks.jsonl.MAX_LINE", 2**20)
    assert problems({"prompt": "p" * 2**20}) == (
        "tasks/t.jsonl:1: the line is over 1 MiB: keep media in files",
    )


def test_files_outside_the_root_and_the_fallback_folder(tmp_path):
    paths = [tmp_path / name / "t.jsonl" for name in ("one", "two")]
    for path in paths:
        write_tasks(path, [{"prompt": "p", "media": "a.png"}])
    (tmp_path / "a.png").touch()
    files = load_tasks([*paths, paths[0]], tmp_path / "root", SCORERS, fallback=tmp_path)
    assert len({file.name for file in files}) == len(files) == 2
    assert not any(tmp_path.as_posix() in file.name for file in files)
    assert files[0].digest.sha256 == hashlib.sha256(paths[0].read_bytes()).hexdigest()
    assert files[0].digest.size == paths[0].stat().st_size
    with pytest.raises(TaskError, match=r"gone\.jsonl: can't be read"):
        load_tasks([tmp_path / "gone.jsonl"], tmp_path, SCORERS)


def test_a_task_from_python(tmp_path):
    (tmp_path / "a.png").touch()
    line = {"prompt": "p", "media": (tmp_path / "a.png",), "expected": {"a": (1, 2)}}
    task = parse_task(line, Path(), tmp_path, SCORERS)
    assert (task.media[0].name, task.expected) == ("a.png", {"a": [1, 2]})
    for bad in (object(), float("nan")):
        with pytest.raises(TaskError, match="JSON values"):
            parse_task({"prompt": "p", "expected": bad}, tmp_path, tmp_path, SCORERS)


def test_a_whole_number_written_with_a_point(load):
    with pytest.raises(TaskError, match="a whole number, not a number with a decimal point"):
        load({"prompt": "p", "max_tokens": 20.0})

"""What a newcomer gets wrong either works, or ends in a line or two with cause and remedy."""

import json
import re
import socket

import pytest

from tests.scripted_server import ScriptedServer, error, models
from tests.workspace import right

MOCK = "--vlm-backend=mock"
LINE = json.dumps(right(1))


def check(ran, code, message):
    assert "Traceback" not in ran.output
    assert "INTERNALERROR" not in ran.output
    assert ran.code == code, ran.output
    assert re.search(message, " ".join(ran.output.split())), ran.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vlm-backnd=mock"], "did you mean '--vlm-backend'"),
        (["--vlm-fail-under=0.5"], "add --vlm-backend"),
        (["--vlm-backend=smolvlm"], "did you mean 'smolvlm2'"),
        (["--vlm-backend=gpt-4o"], "use one of: .*openai:MODEL"),
        (["--vlm-backend=Qwen/Qwen3-VL-2B-Instruct"], "write hf:Qwen/"),
        (["--vlm-backend=opnai:gpt-4o"], "did you mean 'openai'"),
        (["--vlm-backend=http://localhost:8000/v1"], "write openai:MODEL@BASE_URL"),
        (["--vlm-backend=mock,smolvlm2"], "repeat --vlm-backend"),
        (["--vlm-backend=python:ecko:answer"], "no module 'ecko'"),
        (["--vlm-backend=python:echo:anser"], "did you mean 'answer'"),
        (["--vlm-backend=python:echo"], "python:MODULE:FUNCTION"),
        (["--vlm-backend=replay:gone.jsonl"], "gone.jsonl.*check the path"),
        ([MOCK, "--vlm-config=gone.toml"], "gone.toml.*check the path"),
        ([MOCK, "--vlm-gate=scor>=0.5"], "did you mean 'score'"),
        ([MOCK, "--vlm-gate=score"], "Quote it"),
        ([MOCK, "--vlm-gate=score[orc]>=0.5"], "did you mean 'ocr'"),
        ([MOCK, "--vlm-fail-under=80"], r"0\.8"),
        ([MOCK, "--vlm-repetitions=three"], "--vlm-repetitions.*whole number"),
        ([MOCK, "--vlm-repetitions=0"], "--vlm-repetitions.*>= 1"),
        ([MOCK, "--vlm-shard=0/2"], "I from 1"),
        ([MOCK, "--vlm-perturb=blurr"], "did you mean 'blur'"),
        ([MOCK, "--vlm-baseline=gone"], "gone"),
        ([MOCK, "--vlm-resume"], "no run to resume"),
        ([MOCK, "--vlm-retry-errors"], "add --vlm-resume"),
        ([MOCK, "--vlm-time-sample=3"], "add --vlm-fast"),
        ([MOCK, "--vlm-judge=mock"], "--vlm-rubric"),
        ([MOCK, "--vlm-out=echo.py"], "can't write"),
        ([MOCK, "--vlm-config=~nobody-at-all/x"], "check the path"),
        ([MOCK, "taks"], "not found: taks"),
        ([MOCK, "echo.py"], "found no task"),
    ],
)
def test_on_the_command_line(workspace, arguments, message):
    workspace.tasks(right(1, tags=["ocr"]))
    ran = workspace.pytest(*arguments, "-qq")
    check(ran, 4, message)
    assert len(ran.output.strip().splitlines()) <= 2


def test_a_misspelt_tag(workspace):
    workspace.tasks(right(1, tags=["ocr"]))
    check(workspace.pytest(MOCK, "-m", "orc"), 5, "did you mean 'ocr'")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINE.replace("prompt", "promt"), r"t.jsonl:1: .*did you mean 'prompt'"),
        ('{"prompt": "p", "image": "a.png"}', r"t.jsonl:1: .*media"),
        ('{"prompt": "p", "media": "gone.png"}', r"t.jsonl:1: .*gone.png"),
        ('{"prompt": "p", "expected": 1, "scoring": {"type": "numberic"}}', "'numeric'"),
        (json.dumps([right(1), right(2)], indent=2), r"t.jsonl:1: .*array"),
        (LINE.replace('"', "'"), r"t.jsonl:1: .*quot"),
        (LINE.encode("utf-16"), r"t.jsonl.*UTF-8"),
    ],
)
def test_in_a_task_file(workspace, content, message):
    workspace.tasks().write_bytes(content if isinstance(content, bytes) else content.encode())
    check(workspace.pytest(MOCK), 2, message)


@pytest.mark.parametrize("name", ["t.jsonl", "t.jsonl.txt", "T.JSONL", "t.json"])
def test_a_task_file_saved_by_notepad_works(workspace, name):
    (workspace.path / name).write_bytes(f"{LINE}\r\n\r\n".encode("utf-8-sig"))
    check(workspace.echo(name), 0, "1 passed")


def test_a_sheet_given_as_tasks(workspace):
    workspace.write("answers.csv", "image,answer\n" + "a.png,3\n" * 50)
    ran = workspace.pytest(MOCK, "answers.csv", "-qq")
    check(ran, 4, "pytest-vlm import answers.csv")


def test_a_missing_extra(workspace):
    workspace.tasks(right(1))
    workspace.write("conftest.py", "import sys\nsys.modules['torch'] = None\n")
    check(workspace.pytest("--vlm-backend=smolvlm2"), 4, r"pip install .*\[local\]")


def test_a_missing_key(workspace):
    workspace.tasks(right(1))
    with ScriptedServer() as server:
        settings = f'backend = "{server.backend}"\napi_key_env = "UNSET_KEY"'
        workspace.configure(f"[tool.pytest-vlm.candidates.mine]\n{settings}")
        check(workspace.pytest("--vlm-backend=mine"), 1, "set the environment variable UNSET_KEY")
    assert not server.requests


def test_a_server_that_is_not_running(workspace):
    workspace.tasks(right(1))
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        check(workspace.pytest(f"--vlm-backend=openai:m@{url}"), 1, "connection_error.*127.0.0.1")


@pytest.mark.parametrize(
    ("script", "pages", "message"),
    [
        (error(401), {}, "auth_error.*api_key_env"),
        ("yes", {"/v1/models": models("model-7b", "other")}, "model-7b"),
        (error(404, "Not Found"), {}, "URL"),
    ],
)
def test_at_an_endpoint(workspace, script, pages, message):
    workspace.tasks(right(1))
    with ScriptedServer(script, pages) as server:
        check(workspace.pytest(f"--vlm-backend={server.backend}"), 1, message)

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from pytest_vlm.cli import main
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.settings import load_settings
from pytest_vlm.operations.init import WORKFLOW, init_project


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_printed_command_passes_even_inside_another_project(pytester, capsys, monkeypatch):
    pytester.makepyprojecttoml('[tool.pytest.ini_options]\n[tool.pytest-vlm]\ngates = ["score>=1"]')
    with pytest.raises(SystemExit, match="0"):
        main(["init", "new"])
    printed = capsys.readouterr().out
    assert 'cd "new"' in printed
    monkeypatch.chdir("new")
    arguments = re.search(r"^  pytest (.*)", printed, re.M)[1].split()
    assert pytester.runpytest_subprocess(*arguments).ret == 0
    assert len(list(Path().glob("reports/runs/*/report.html"))) == 1
    assert not Path(".github").exists()


def test_a_second_time_changes_nothing(tmp_path):
    init_project(tmp_path, github=True)
    before = snapshot(tmp_path)
    assert set(init_project(tmp_path, github=True).values()) == {"kept"}
    assert snapshot(tmp_path) == before


def test_every_commented_setting_is_a_valid_one(tmp_path):
    init_project(tmp_path)
    path = tmp_path / "pyproject.toml"
    text = re.sub(r"^# (?=\[|\w+ = )", "", path.read_text(encoding="utf-8"), flags=re.M)
    path.write_text(text, encoding="utf-8")
    config = load_settings(tmp_path, None).config
    assert (len(config.gates), set(config.candidates)) == (4, {"terse", "served"})


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("ended", [True, False])
def test_a_projects_files_are_only_added_to(tmp_path, newline, ended):
    own = {
        "pyproject.toml": [b"[project]", b'name = "caf\xc3\xa9"'],
        ".gitignore": [b"a", b"/.pytest_cache"],
    }
    own = {name: newline.join(lines) + newline * ended for name, lines in own.items()}
    for name, content in own.items():
        (tmp_path / name).write_bytes(content)
    init_project(tmp_path)
    assert (tmp_path / "pyproject.toml").read_bytes().startswith(own["pyproject.toml"] + newline)
    assert b"ini_options" not in (tmp_path / "pyproject.toml").read_bytes()
    assert load_settings(tmp_path, None).config.task_paths == ("tasks",)
    ignored = (tmp_path / ".gitignore").read_bytes().split(newline)
    assert ignored == [b"a", b"/.pytest_cache", b"", b"reports/runs/", b""]


@pytest.mark.parametrize("name", ["tasks/mine.jsonl", "tasks/media/poster-1.png"])
def test_a_projects_own_tasks_get_no_samples_among_them(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_bytes(b'{"prompt": "Why?"}\n')
    before = snapshot(tmp_path / "tasks")
    assert init_project(tmp_path)["tasks/"] == "kept"
    assert snapshot(tmp_path / "tasks") == before


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pyproject.toml", b"[project", "Expected ']'"),
        ("pyproject.toml", b"tool = { ruff = {} }", r"can't take a \[tool.pytest-vlm\] table"),
        (".gitignore", "*.log".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_cant_be_added_to_stops_it_before_any_change(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        init_project(tmp_path)
    assert snapshot(tmp_path) == {tmp_path / name: content}


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="the workflow uses bash")
def test_the_workflows_script_gates_on_the_baseline_that_its_comment_makes(tmp_path):
    init_project(tmp_path, github=True)
    workflow = (tmp_path / WORKFLOW).read_text(encoding="utf-8")
    script = textwrap.dedent(re.search(r"run: \|\n(.*?)\n +- uses", workflow, re.S)[1])
    environment = os.environ | dict(re.findall(r"^ +(BACKEND|BASELINE): (.*)", workflow, re.M))
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    environment["GITHUB_STEP_SUMMARY"] = str(tmp_path / "step.md")

    def bash(script):
        command = ["bash", "-e", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert "::warning::" in bash(script)
    bash(re.search(r"(pytest-vlm baseline .*),", workflow)[1].replace("RUN", "reports/runs/ci"))
    shutil.rmtree(tmp_path / "reports")
    assert "::warning::" not in bash(script)
    assert "baseline[mock]" in (tmp_path / "reports/runs/junit.xml").read_text(encoding="utf-8")
    assert "mock" in (tmp_path / "step.md").read_text(encoding="utf-8")

"""A run survives a kill, a full disk and Ctrl-C, and resumes only if it is still the same."""

import os
import shlex
import signal
import subprocess
import sys
import threading

import pytest

from benchmarks.kills import kill_and_resume
from tests.scripted_server import ScriptedServer, answer
from tests.workspace import failing, right

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals or limits")


def test_a_folder_with_a_run_is_refused_and_overwrite_removes_only_the_runs_files(workspace):
    workspace.tasks(right(1, media=workspace.picture()))
    workspace.echo("--vlm-report")
    notes = workspace.write("out/notes.txt", "mine")
    ran = workspace.echo()
    assert ran.code == 4
    assert "--vlm-overwrite" in ran.output
    assert workspace.echo("--vlm-overwrite", "--vlm-no-media").code == 0
    assert notes.exists()
    assert not [*workspace.out.rglob("*.jpg"), *workspace.out.glob("report.*")]
    assert len(workspace.records()) == 1


def test_a_folder_of_the_users_own_files_is_never_overwritten(workspace):
    file = workspace.tasks(right(1), name="out/tasks.jsonl")
    before = file.read_bytes()
    assert workspace.echo("out", "--vlm-overwrite").code == 4
    assert file.read_bytes() == before


def test_half_a_last_line_resumed_twice(workspace):
    workspace.tasks(*map(right, range(4)))
    workspace.echo()
    records = workspace.out / "records.jsonl"
    records.write_bytes(records.read_bytes()[:-200])
    assert not workspace.run().manifest.complete
    for _ in range(2):
        assert workspace.echo("--vlm-resume", "--vlm-fail-under=1").code == 0
    assert [record.task_id for record in workspace.records()] == list("0123")
    assert workspace.calls()[4:] == ["3 say yes"]
    assert len(workspace.records("warmup")) == 2


def test_resume_alone_takes_the_newest_run_and_never_starts_one(workspace):
    workspace.tasks(failing(1))
    command = ["--vlm-backend=python:echo:answer", "--vlm-retries=0"]
    assert workspace.pytest(*command, "--vlm-resume").code == 4
    assert workspace.pytest(*command).code == 1
    workspace.write("mended", "")
    assert workspace.pytest(*command, "--vlm-resume").code == 1
    assert workspace.pytest(*command, "--vlm-resume", "--vlm-retry-errors").code == 0
    assert len(workspace.calls()) == 2


def flip_a_byte(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("change", "arguments", "named"),
    [
        (lambda w: flip_a_byte(w.path / "tasks/a.png", -20), [], "tasks/a.png"),
        (lambda w: w.tasks(right(1, media="a.png", expected="no")), [], "t.jsonl::1 changed"),
        (lambda w: w.tasks(right(1, media="a.png"), right(2)), [], "t.jsonl::2 is new"),
        (lambda w: w.write("echo.py", "def answer(request): return 'x'"), [], "echo.py"),
        (lambda w: w.configure("[tool.pytest-vlm]\nsystem = 'Be brief'"), [], "system of answer"),
        (lambda w: flip_a_byte(w.out / "records.jsonl", 12), [], "records.jsonl:1"),
        (lambda w: None, ["--vlm-max-tokens=9"], "--vlm-max-tokens"),
        (lambda w: None, ["--vlm-concurrency=9"], "--vlm-concurrency"),
        (lambda w: None, ["--vlm-backend=mock"], "candidates"),
    ],
)
def test_resume_names_what_changed_and_touches_nothing(workspace, change, arguments, named):
    workspace.tasks(right(1, media=workspace.picture()))
    workspace.echo()
    change(workspace)
    before = {file: file.read_bytes() for file in workspace.out.glob("*.json*")}
    ran = workspace.echo("--vlm-resume", *arguments)
    assert ran.code == 4
    assert named in ran.output
    assert {file: file.read_bytes() for file in before} == before


def test_what_cannot_change_an_answer_is_noted(workspace):
    def commit(message):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(
            ["git", *identity, "commit", "-q", "--allow-empty", "-m", message], check=True
        )

    workspace.tasks(right(1))
    subprocess.run(["git", "init", "-q"], check=True)
    commit("first")
    workspace.echo("--vlm-fast")
    commit("second")
    assert workspace.echo("--vlm-fast", "--vlm-resume", "--vlm-concurrency=3").code == 0
    notes = " ".join(workspace.run().manifest.notes)
    assert "--vlm-concurrency" in notes
    assert "commit" in notes


@pytest.mark.parametrize(("price", "sent"), [("price = { input = 1, output = 1 }", 1), ("", 2)])
def test_a_request_in_flight_at_a_kill_is_paid_only_once(workspace, price, sent):
    arrived = threading.Event()

    def script(seen):
        hangs = seen.prompt.startswith("1") and not arrived.is_set()
        if hangs:
            arrived.set()
        return answer("yes", delay=60 * hangs)

    workspace.tasks(*map(right, range(3)))
    command = ["--vlm-backend=paid", "--vlm-out=out"]
    with ScriptedServer(script) as server:
        workspace.configure(
            f'[tool.pytest-vlm.candidates.paid]\nbackend="{server.backend}"\n{price}'
        )
        with workspace.start(*command) as process:
            assert arrived.wait(60)
            assert "another run is writing" in workspace.pytest(*command, "--vlm-resume").output
            process.kill()
        workspace.pytest(*command, "--vlm-resume")
        assert sum(seen.prompt.startswith("1") for seen in server.requests) == sent
        lost = [(r.status, r.cost_usd) for r in workspace.records() if r.score != 1]
        assert lost == ([("uncertain", None)] if price else [])
        assert workspace.pytest(*command, "--vlm-resume", "--vlm-retry-errors").code == 0


@posix_only
def test_ctrl_c_prints_a_command_that_resumes(workspace):
    arrived = threading.Event()

    def script(seen):
        hangs = seen.prompt.startswith("1") and not arrived.is_set()
        if hangs:
            arrived.set()
        return answer("yes", delay=60 * hangs)

    workspace.tasks(*map(right, range(3)))
    with ScriptedServer(script) as server:
        default_handler = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        arguments = [f"--vlm-backend={server.backend}", "--vlm-gate=score>=0.1"]
        with workspace.start(*arguments, **default_handler) as process:
            assert arrived.wait(60)
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=30)
        assert process.returncode == 2
        command = output.partition("To go on: pytest ")[2].splitlines()[0]
        assert "4 passed" in workspace.pytest(*shlex.split(command)).last_line
        assert sum(seen.prompt.startswith("0") for seen in server.requests) == 1


@posix_only
def test_a_full_disk_stops_the_run_and_loses_nothing_that_was_written(workspace):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    workspace.tasks(*map(right, range(40)))
    ran = workspace.echo(preexec_fn=limit_file_size, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert ran.code == 2, ran.output
    assert "can't be written" in ran.output
    assert "Traceback" not in ran.output
    assert 0 < len(workspace.records()) < 40
    assert workspace.echo("--vlm-resume").code == 0
    assert [record.task_id for record in workspace.records()] == list(map(str, range(40)))
    assert len(workspace.calls()) == 41  # the answer that found no room


@posix_only
@pytest.mark.parametrize("seed", range(4))
def test_kills_at_random_moments(tmp_path, seed):
    assert kill_and_resume(tmp_path, seed).problems == []


def test_a_narrower_selection_cannot_make_a_part_count_as_the_whole(workspace):
    workspace.tasks(failing(1), right(2))
    workspace.write("test_own.py", "def test_own(vlm): assert vlm.ask('say hi').text\n")
    workspace.echo("--vlm-backend=mock", "-x")
    for selection, named in ("not mock or own", "not selected for mock"), ("not own", "test_own"):
        ran = workspace.echo("--vlm-backend=mock", "--vlm-resume", "-k", selection)
        assert ran.code == 4
        assert named in ran.output


def test_a_paid_pipelines_answers_in_flight_are_kept_under_x(workspace):
    workspace.write(
        "echo.py",
        """
        import asyncio
        from pytest_vlm import Reply

        async def answer(request):
            await asyncio.sleep(0.01 if "fail" in request.prompt else 0.3)
            assert "fail" not in request.prompt
            return Reply("yes", cost_usd=0.01)
        """,
    )
    workspace.tasks(*map(right, range(4)), failing("x"), *map(right, range(4, 12)))
    arguments = ["--vlm-fast", "--vlm-concurrency=4", "--vlm-retries=0"]
    workspace.echo(*arguments, "-x")
    workspace.echo(*arguments, "--vlm-resume")
    assert [record.task_id for record in workspace.records() if record.status != "ok"] == ["x"]


@posix_only
def test_ctrl_c_under_xdist_keeps_the_paid_answers_in_flight(workspace):
    arrived = threading.Event()

    def script(seen):
        arrived.set()
        return answer("yes", delay=1)

    def own_group():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.setsid()

    workspace.tasks(*map(right, range(20)))
    with ScriptedServer(script) as server:
        settings = f'backend = "{server.backend}"\nprice = {{ input = 1, output = 1 }}'
        workspace.configure(f"[tool.pytest-vlm.candidates.paid]\n{settings}")
        command = ["--vlm-backend=paid", "--vlm-out=out", "--vlm-warmup=0", "-n2"]
        with workspace.start(*command, plugins=["xdist.plugin"], preexec_fn=own_group) as process:
            assert arrived.wait(60)
            os.killpg(process.pid, signal.SIGINT)
            process.communicate(timeout=60)
    assert [record.status for record in workspace.records()] == ["ok"] * len(server.requests)


def test_the_users_own_report_is_not_replaced(workspace):
    workspace.tasks(right(1))
    mine = workspace.write("out/report.md", "mine")
    assert workspace.echo("--vlm-report").code == 4
    assert mine.read_text("utf-8") == "mine"


def test_the_command_printed_after_a_first_failure_gets_past_it(workspace):
    workspace.tasks(*map(failing, range(3)))
    command = workspace.echo("-x").output.partition("To go on: pytest ")[2].splitlines()[0]
    assert "3 failed" in workspace.pytest(*command.split()).last_line


def test_a_report_made_during_a_run_does_not_outlive_it(workspace):
    workspace.tasks(right(1))
    workspace.write(
        "test_report.py",
        """
        import subprocess, sys

        def test_reports():
            subprocess.run([sys.executable, "-m", "pytest_vlm.cli", "report", "out"])
            assert open("out/report.html", encoding="utf-8").read()
        """,
    )
    assert workspace.echo("test_report.py", "tasks").code == 0
    assert not (workspace.out / "report.html").exists()

"""Workers, on this machine and behind a socket, and shards."""

import socket
import subprocess
import sys

import execnet.script.socketserver
import pytest

from pytest_vlm.cli import main
from tests.workspace import failing, right, wrong

XDIST = {"plugins": ["xdist.plugin"]}
GATES = ["--vlm-gate=score>=0.5", "--vlm-gate=score>=0.9", "--vlm-gate=error_rate<=0.1"]


def results(summary):
    candidate = summary["candidates"]["answer"]
    gates = [(gate["name"], gate["status"]) for gate in summary["gates"]]
    return candidate["score"], candidate["score_ci"], candidate["outcomes"], gates


def test_one_process_two_workers_and_two_shards_agree(workspace):
    pictures = [workspace.picture(f"tasks/{n}.png") for n in range(5)]
    kinds = [right, right, wrong]
    workspace.tasks(*(kinds[n % 3](n, media=pictures[n % 5]) for n in range(20)), failing("x"))
    assert workspace.echo(*GATES).code == 1
    alone = results(workspace.summary())

    ran = workspace.echo(*GATES, "--vlm-overwrite", "-n2", "--junitxml=junit.xml", **XDIST)
    assert ran.code == 1
    assert results(workspace.summary()) == alone
    assert (workspace.path / "junit.xml").read_text("utf-8").count("<testcase") == 21 + 3
    assert {record.timing for record in workspace.records()} == {"concurrent"}

    for shard in "12":
        assert workspace.echo(*GATES, f"--vlm-shard={shard}/2", f"--vlm-out=s{shard}").code == 0
    workspace.out = workspace.path / "merged"
    with pytest.raises(SystemExit) as exited:
        main(["merge", "s1", "s2", "--out", "merged"])
    assert exited.value.code == 1
    assert results(workspace.summary()) == alone


def test_tasks_that_share_media_go_to_one_worker(workspace):
    workspace.write("echo.py", "import os\ndef answer(request): return str(os.getpid())")
    pictures = [workspace.picture(f"tasks/{n}.png") for n in range(6)]
    workspace.tasks(*(right(n, media=pictures[n % 6]) for n in range(30)))
    workspace.echo("-n2", **XDIST)
    pairs = {(int(record.task_id) % 6, record.response) for record in workspace.records()}
    assert len(pairs) == 6
    assert len({worker for _, worker in pairs}) == 2


def test_a_crashed_worker_costs_its_current_task_only(workspace):
    workspace.write(
        "echo.py",
        "import os\ndef answer(request): return os._exit(1) if 'fail' in request.prompt else 'yes'",
    )
    picture = workspace.picture()
    workspace.tasks(right(0, media=picture), failing(1, media=picture), *map(right, range(2, 8)))
    ran = workspace.echo("-n2", **XDIST)
    assert "1 failed, 7 passed" in ran.last_line
    assert [(r.task_id, r.status) for r in workspace.records() if r.score != 1] == [
        ("1", "worker_crash")
    ]
    assert workspace.run().manifest.complete


def test_refusals_come_before_any_work(workspace):
    workspace.tasks(right(1))
    workspace.echo()
    assert workspace.echo("-n2", **XDIST).code == 4
    workspace.tasks({"promt": "x"})
    ran = workspace.echo("-n2", "--vlm-overwrite", **XDIST)
    assert (ran.code, workspace.calls()) == (2, ["1 say yes"])


def test_a_shard_with_no_task_still_leaves_a_folder_to_merge(workspace):
    workspace.tasks(right(1))
    codes = [workspace.echo(f"--vlm-shard={n}/2", f"--vlm-out=s{n}").code for n in "12"]
    assert codes == [0, 0]
    assert all((workspace.path / f"s{n}" / "manifest.json").exists() for n in "12")


def test_a_remote_worker(workspace):
    workspace.write("echo.py", "import os\ndef answer(request): return str(os.getpid())")
    workspace.tasks(*map(right, range(4)))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, "-u", execnet.script.socketserver.__file__, address]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=workspace.path, **pipes) as server:
        try:
            server.stdout.readline()
            ran = workspace.echo("tasks", "-d", f"--tx=socket={address}//chdir=.", plugins=None)
        finally:
            server.kill()
    assert ran.code == 0, ran.output
    assert [record.response for record in workspace.records()] == [str(server.pid)] * 4


def test_a_crash_in_a_warm_up_gives_its_share_of_the_budget_back(workspace):
    workspace.write(
        "echo.py",
        """
        import os
        from pytest_vlm import Reply

        def answer(request):
            if not os.path.exists("crashed"):
                os.mkdir("crashed")
                os._exit(1)
            return Reply("yes", cost_usd=0.01)
        """,
    )
    workspace.tasks(*map(right, range(6)))
    assert "1 failed, 5 passed" in workspace.echo("-n2", "--vlm-budget=5", **XDIST).last_line

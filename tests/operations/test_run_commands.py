"""verify, status and baseline, and the commands that docs/gates.md shows."""

import re
import shlex
from contextlib import closing

import pytest

from pytest_vlm.analysis import load_baseline, summarize
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.operations.status import watch
from pytest_vlm.operations.verify import verify
from pytest_vlm.records import RunWriter, write_run, write_summary
from tests.commands import vlm
from tests.runs import answers, make_record, make_run, make_task, make_tasks


def written(path, results=(1, 0), **how):
    run = make_run({"a": list(results)}, **how)
    write_run(path, run)
    write_summary(path, summarize(run, hooks_from()))
    return path


@pytest.mark.parametrize("name", ["records.jsonl", "tasks.jsonl"])
def test_any_changed_byte_fails_verify(tmp_path, name):
    assert verify(written(tmp_path)) == []
    content = (tmp_path / name).read_bytes()
    for at in (*range(0, len(content), 23), len(content) - 1):
        for flip in (1, 128):
            (tmp_path / name).write_bytes(
                content[:at] + bytes([content[at] ^ flip]) + content[at + 1 :]
            )
            assert name in verify(tmp_path)[0]
    assert vlm("verify", tmp_path).code == 1


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"tasks": make_tasks(3)}, "no result for 1 item (tasks/suite.jsonl::t2[a])"),
        ({"extra": [make_record(make_task(0), "a")]}, "more than one answer"),
        ({"extra": [make_record(make_task(7), "a")]}, "outside its grid"),
    ],
)
def test_verify_checks_the_grid(tmp_path, how, words):
    (problem,) = verify(written(tmp_path, **how))
    assert words in problem


def test_verify_checks_what_was_built(tmp_path):
    summary = written(tmp_path) / "summary.json"
    summary.write_bytes(summary.read_bytes().replace(b'"score": 0.5', b'"score": 0.9'))
    (tmp_path / "build.json").write_bytes(b'{"files": {"report.md": "0"}}')
    (tmp_path / "report.md").touch()
    assert [problem.split()[0] for problem in verify(tmp_path)] == ["report.md", "summary.json"]
    assert vlm("verify", tmp_path / "absent").code == 4


@pytest.mark.parametrize(
    "edit", [(b'"failed"', b'"passed"'), (b'"recommended": null', b'"recommended": "a"')]
)
def test_verify_finds_an_edited_verdict(tmp_path, edit):
    summary = written(tmp_path, gates=("score>=1",)) / "summary.json"
    summary.write_bytes(summary.read_bytes().replace(*edit))
    (problem,) = verify(tmp_path)
    assert "verdicts" in problem


def test_watch_follows_a_live_run_to_its_end(tmp_path):
    run = make_run({"a": answers([1, 0], cost_usd=0.25, started_at=0, ended_at=3)}, budget=2)
    last, run.manifest.complete = run.records.pop(), False
    with closing(RunWriter(tmp_path)) as writer:
        writer.start(run, overwrite=False)
        views = watch(tmp_path, interval=0.01)
        assert [line for line, _ in next(views)] == [
            f"{tmp_path}: running, about 3 s to go",
            "  a  1/2 done, score 1.000 so far, 0 errors",
            "Spend: $0.25, of a budget of $2.00",
        ]
        assert "still running" in verify(tmp_path)[0]
        assert "still running" in vlm("baseline", tmp_path, "-o", tmp_path / "b.json").output
        writer.add_record(last)
        run.manifest.complete = True
        writer.seal(run.manifest)
    (final,) = views
    assert (final[0][1], final[1][0]) == ("green", "  a  2/2 done, score 0.500, 0 errors")


def test_status_takes_the_newest_run_and_knows_a_dead_one(workspace):
    assert vlm("status").code == 4
    written(workspace.path / "reports/runs/one", tasks=make_tasks(3))
    output = vlm("status", "--watch").output
    assert "--vlm-resume" in output
    assert "Spend: unknown" in output


def test_baseline_takes_the_newest_run(workspace):
    written(workspace.path / "reports/runs/one", [1, 0])
    assert vlm("baseline").code == 0
    stored = (workspace.path / "vlm-baseline.json").read_bytes()
    assert stored == load_baseline(workspace.path / "reports/runs/one")


def test_baseline_replaces_only_a_baseline(workspace):
    written(workspace.out, [1, "timeout"])
    for _ in range(2):
        ran = vlm("baseline", "out")
        assert (ran.code, "a has 1 error" in ran.output) == (0, True)
    assert (workspace.path / "vlm-baseline.json").read_bytes() == load_baseline(workspace.out)
    for other in ("pyproject.toml", "out", "out/baseline.json"):
        assert vlm("baseline", "out", "-o", other).code == 4


def test_the_commands_in_the_docs_run(workspace, pytestconfig):
    page = (pytestconfig.rootpath / "docs/gates.md").read_text(encoding="utf-8")
    lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    for line in ("pytest-vlm init", *lines):
        program, *arguments = shlex.split(line)
        ran = {"pytest": workspace.pytest, "pytest-vlm": vlm}[program](*arguments)
        assert ran.code == 0, f"{line}\n{ran.output}"
    assert (workspace.path / "reports/runs/compared/report.html").exists()

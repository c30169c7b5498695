"""Beside other plugins, and without some of pytest's own."""

import json

import pytest

from tests.workspace import failing, right, wrong

BENCHMARK = {"plugins": ["pytest_benchmark.plugin"]}


@pytest.mark.parametrize(
    "arguments",
    [
        ["-p", "randomly", "--cov=echo", "--timeout=60", "--reruns=1", "--asyncio-mode=auto"],
        ["-W", "error", "--vlm-report", "--vlm-fast"],
        ["-p", "no:cacheprovider", "-p", "no:xdist", "--vlm-fast"],
        ["-p", "no:terminal"],
        ["-o", "cache_dir=echo.py/unwritable", "--vlm-fast"],
    ],
)
def test_the_result_is_the_same(workspace, arguments):
    workspace.configure('asyncio_default_fixture_loop_scope = "function"\n')
    workspace.tasks(right(1, media=workspace.picture()), right(2), wrong(3), failing(4))
    workspace.write("test_own.py", "def test_ask(vlm): assert vlm.ask('say hi').text == 'hi'\n")
    gates = ["--vlm-fail-under=0.5", "--vlm-retries=0", "--junitxml=junit.xml"]
    ran = workspace.echo(*gates, *arguments, plugins=None)
    assert [name for name, kind in workspace.junit().items() if kind != "passed"] == ["4[answer]"]
    assert ran.code == 1, ran.output
    assert len(workspace.calls()) == 5
    assert workspace.summary()["candidates"]["answer"]["score"] == 0.5


def test_a_console_that_is_not_utf_8(workspace):
    workspace.tasks(wrong("合計", expected="合計", tags=["日本語"]))
    ran = workspace.echo("-v", env={"PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"})
    assert ran.code == 0, ran.output
    assert "1 missed" in ran.last_line


def test_pytest_benchmark_gets_the_recorded_timings_only_when_asked(workspace):
    workspace.tasks(right(1))
    assert "benchmark '" not in workspace.echo("--vlm-out=quiet", **BENCHMARK).output
    asking = ["--benchmark-json=b.json", "--benchmark-only", "--vlm-repetitions=3"]
    assert "benchmark 'answer'" in workspace.echo(*asking, **BENCHMARK).output
    (benchmark,) = json.loads((workspace.path / "b.json").read_bytes())["benchmarks"]
    assert benchmark["stats"]["data"] == [r.latency_ms / 1000 for r in workspace.records()]
    assert len(workspace.calls()) == 1 + 3


def test_benchmark_compare_fail(workspace):
    workspace.tasks(right(1))

    def replay(latency_ms, *arguments):
        workspace.tasks(
            {"task_id": "1", "response": "yes", "latency_ms": latency_ms}, name="a.jsonl"
        )
        return workspace.pytest("--vlm-backend=replay:a.jsonl", *arguments, **BENCHMARK).code

    comparing = ["--benchmark-compare", "--benchmark-compare-fail=median:10%"]
    assert replay(100, "--benchmark-save=before") == 0
    assert replay(105, *comparing) == 0
    assert replay(150, *comparing) == 1

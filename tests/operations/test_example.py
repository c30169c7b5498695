from pathlib import Path

from pytest_vlm.operations.example import write_example
from tests.tasks.generator.folders import contents

COMMITTED = Path(__file__).parents[2] / "examples" / "receipts"


def test_the_committed_example_is_the_one_that_is_written(tmp_path):
    write_example(tmp_path)
    for part in ("tasks", "answers"):
        assert contents(tmp_path / part) == contents(COMMITTED / part)
    assert contents(tmp_path, "*.toml") == contents(COMMITTED, "*.toml")


def test_its_arguments_run_it_from_another_project_and_past_that_ones_gates(pytester, tmp_path):
    pytester.makepyprojecttoml('[tool.pytest-vlm]\ngates = ["score>=1"]')
    result = pytester.runpytest_subprocess(*write_example(tmp_path / "an example"), "--vlm-out=run")
    assert result.ret == 0
    assert '"recommended": "made-up-large"' in contents(pytester.path / "run")["summary.json"]

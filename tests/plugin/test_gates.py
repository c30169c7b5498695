"""Gates as test results."""

import pytest

from tests.workspace import failing, right, wrong


def test_each_gate_is_a_case_in_junit_and_a_failed_one_exits_1(workspace):
    workspace.configure('[tool.pytest-vlm]\ngates = ["score[ocr]>=1"]\n')
    workspace.tasks(right(1, tags=["ocr"]), wrong(2), wrong(3, tags=["chart"]))
    gates = ["--vlm-fail-under=0.8", "--vlm-gate=score[chart]>=0.5"]
    assert workspace.echo(*gates, "-m", "not chart", "--junitxml=junit.xml").code == 1
    cases = workspace.junit()
    assert cases["score[ocr]>=1[answer]"] == "passed"
    assert cases["score>=0.8[answer]"] == "failure"
    assert cases["score[chart]>=0.5[answer]"] == "skipped"


@pytest.mark.parametrize(("limit", "code"), [("0.5", 0), ("0.4", 1)])
def test_an_error_rate_gate_judges_errors_in_the_items_place(workspace, limit, code):
    workspace.tasks(right(1), failing(2))
    ran = workspace.echo(f"--vlm-gate=error_rate<={limit}")
    assert ran.code == code
    assert "1 errored" in ran.last_line


def test_a_gate_with_no_data_fails(workspace):
    workspace.tasks(right(1))
    assert workspace.echo("--vlm-gate=cost_per_item<=1").code == 1
    workspace.write("test_plain.py", "def test_plain(): assert True\n")
    assert workspace.echo("--vlm-overwrite", "--vlm-fail-under=0", "-k", "plain").code == 1


@pytest.mark.parametrize(("require", "code"), [("all", 1), ("any", 0)])
def test_require(workspace, require, code):
    workspace.tasks(right(1))
    ran = workspace.echo("--vlm-backend=mock", "--vlm-fail-under=1", f"--vlm-require={require}")
    assert ran.code == code


def test_a_baseline_fails_a_worse_prompt_and_passes_an_equal_one(workspace):
    workspace.configure(
        """
        [tool.pytest-vlm.candidates]
        polite = { backend = "python:echo:answer", prompt = "Please: {prompt}" }
        worse = { backend = "python:echo:answer", prompt = "{prompt} thanks" }
        """
    )
    workspace.tasks(*map(right, range(20)))
    workspace.echo()
    assert workspace.pytest("--vlm-backend=polite", "--vlm-baseline=out").code == 0
    assert workspace.pytest("--vlm-backend=worse", "--vlm-baseline=out").code == 1


def test_a_spent_budget_fails_the_run_and_a_larger_one_resumes_it(workspace):
    workspace.write(
        "echo.py",
        """
        from pytest_vlm import Reply

        def answer(request):
            return Reply("yes", cost_usd=0.01)
        """,
    )
    workspace.tasks(*map(right, range(10)))
    ran = workspace.echo("--vlm-fast", "--vlm-budget=0.045")
    assert (ran.code, len(workspace.records())) == (1, 4)
    assert "budget" in ran.output
    assert workspace.echo("--vlm-fast", "--vlm-budget=0.1", "--vlm-resume").code == 0
    assert len(workspace.records()) == 10


@pytest.mark.parametrize(("part", "gate"), [("--lf", "skipped"), ("--sw", "failure")])
def test_where_no_gate_judges_errors_they_fail_their_items(workspace, part, gate):
    workspace.tasks(failing(1))
    assert workspace.echo(part, "--vlm-gate=error_rate<=1", "--junitxml=junit.xml").code != 0
    assert workspace.junit() == {"1[answer]": "failure", "error_rate<=1[answer]": gate}


def test_a_task_that_a_fixture_skips_is_no_part_of_the_score_even_if_it_was_sent_ahead(workspace):
    workspace.tasks(right("a"), wrong("b"), right("c"))
    workspace.write(
        "conftest.py",
        """
        import pytest

        @pytest.fixture(autouse=True)
        def leave_out(request):
            if request.node.name.startswith("b"):
                pytest.skip()
        """,
    )
    assert workspace.echo("--vlm-fast", "--vlm-concurrency=4", "--vlm-fail-under=1").code == 0
    assert workspace.summary()["candidates"]["answer"]["tasks"] == 2


def test_a_configured_gate_on_another_files_tag_is_skipped(workspace):
    workspace.configure('[tool.pytest-vlm]\ngates = ["score[ocr]>=0.9"]\n')
    workspace.tasks(right(1, tags=["ocr"]), name="tasks/ocr.jsonl")
    workspace.tasks(right(2), name="tasks/other.jsonl")
    ran = workspace.echo("tasks/other.jsonl")
    assert ran.code == 0, ran.output
    assert "1 passed, 1 skipped" in ran.last_line

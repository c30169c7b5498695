"""Task lines behave as tests do."""

import pytest

from tests.workspace import failing, right, wrong


def test_each_line_is_an_item_for_each_candidate(workspace):
    workspace.tasks(right("total"), right("date"))
    ran = workspace.echo("--vlm-backend=mock", "--co", "-q")
    assert sorted(line for line in ran.output.splitlines() if "::" in line) == [
        "tasks/t.jsonl::date[answer]",
        "tasks/t.jsonl::date[mock]",
        "tasks/t.jsonl::total[answer]",
        "tasks/t.jsonl::total[mock]",
    ]
    assert not workspace.out.exists()


@pytest.mark.parametrize(
    "selection",
    [["-m", "ocr"], ["-m", "fine_print"], ["-k", "total"], ["tasks/t.jsonl::total[answer]"]],
)
def test_selection_decides_what_is_asked(workspace, selection):
    workspace.tasks(right("total", tags=["OCR", "Fine print"]), right("other"))
    ran = workspace.echo("--strict-markers", "--vlm-fast", *selection)
    assert ran.code == 0, ran.output
    assert workspace.calls() == ["total say yes"]


def test_tags_named_like_pytests_markers_only_select(workspace):
    tags = ["skip", "xfail", "parametrize", "usefixtures", "timeout", "_private"]
    workspace.tasks(right("a", tags=tags), right("b"))
    ran = workspace.echo("-m", "skip and _private", plugins=["pytest_timeout"])
    assert "1 passed, 1 deselected" in ran.last_line


def test_a_miss_is_shown_and_counted_but_is_no_failure(workspace):
    workspace.tasks(right("a"), wrong("b", media=workspace.picture()))
    ran = workspace.echo()
    assert ran.code == 0
    assert "1 passed, 1 missed" in ran.last_line
    for shown in ("b say no", "tasks/a.png", "expected: yes", "got:      no"):
        assert shown in ran.output


def test_strict_and_min_score_fail_a_miss(workspace):
    workspace.tasks(wrong("floor", min_score=0.5), wrong("plain"))
    assert workspace.echo("--junitxml=junit.xml").code == 1
    assert workspace.junit() == {"floor[answer]": "failure", "plain[answer]": "passed"}
    assert "2 failed" in workspace.echo("--vlm-strict", "--vlm-overwrite").last_line


def test_an_error_costs_one_task_and_its_cause_is_printed_once(workspace):
    workspace.tasks(*map(failing, range(6)), right("last"))
    ran = workspace.echo("--vlm-retries=0", "--junitxml=junit.xml")
    assert "6 failed, 1 passed" in ran.last_line
    assert ran.output.count("it broke") == 1
    assert (workspace.path / "junit.xml").read_text("utf-8").count("it broke") >= 6
    assert workspace.summary()["candidates"]["answer"]["score"] == pytest.approx(1 / 7, abs=1e-4)


def test_x_sends_nothing_after_the_first_failure(workspace):
    workspace.tasks(right(1), failing(2), right(3))
    ran = workspace.echo("-x", "--vlm-retries=0", "--vlm-fail-under=0.1", "--junitxml=junit.xml")
    assert workspace.calls() == ["1 say yes", "2 fail yes"]
    assert ran.code == 1
    assert workspace.junit()["score>=0.1[answer]"] == "failure"


def test_lf_reruns_the_failures_and_skips_the_gates(workspace):
    workspace.tasks(right(1), failing(2))
    workspace.echo("--vlm-retries=0")
    workspace.write("mended", "")
    ran = workspace.echo("--lf", "--vlm-overwrite", "--vlm-fail-under=1", "--junitxml=junit.xml")
    assert ran.code == 0
    assert workspace.junit() == {"2[answer]": "passed", "score>=1[answer]": "skipped"}


def test_all_bad_lines_are_reported_before_anything_is_asked(workspace):
    workspace.tasks(right(1), {"promt": "x"}, right(1))
    workspace.write("tasks/u.jsonl", '{"prompt": "x", "media": "gone.png"}\n')
    ran = workspace.echo()
    assert ran.code == 2
    for place in ("tasks/t.jsonl:2:", "tasks/t.jsonl:3:", "tasks/u.jsonl:1:"):
        assert place in ran.output
    assert not workspace.calls()
    assert not workspace.out.exists()


def test_a_task_that_a_conftest_skips_is_not_sent_ahead(workspace):
    workspace.tasks(*map(right, "abc"))
    workspace.write(
        "conftest.py",
        """
        import pytest

        def pytest_collection_modifyitems(items):
            items[1].add_marker(pytest.mark.skip)
        """,
    )
    ran = workspace.echo("--vlm-fast", "--vlm-concurrency=4", "--vlm-fail-under=1")
    assert ran.code == 0, ran.output
    assert sorted(workspace.calls()) == ["a say yes", "c say yes"]


def test_autouse_fixtures_are_set_up_before_the_first_request(workspace):
    workspace.tasks(failing(1))
    workspace.write(
        "conftest.py",
        """
        import pathlib, pytest

        @pytest.fixture(scope="session", autouse=True)
        def server():
            pathlib.Path("mended").touch()
        """,
    )
    assert "1 passed" in workspace.echo().last_line


def test_task_paths_are_found_beside_testpaths_and_other_jsonl_is_left_alone(workspace):
    workspace.configure('testpaths = ["tests"]\n[tool.pytest-vlm]\ntask_paths = ["evals"]\n')
    workspace.tasks(right(1, scoring={"type": "always"}), name="evals/t.jsonl")
    workspace.write(
        "evals/conftest.py", "def pytest_vlm_scorers(): return {'always': lambda *_: 1}"
    )
    workspace.write("tests/data.jsonl", '{"prompt": 3}\n')
    workspace.write("tests/test_plain.py", "def test_plain(): assert True\n")
    assert "2 passed" in workspace.echo().last_line


def test_ignored_files_are_not_read(workspace):
    workspace.tasks(right(1))
    workspace.write("tasks/drafts/bad.jsonl", "{")
    assert workspace.echo("tasks", "--ignore=tasks/drafts").code == 0


def test_the_default_folder_is_new_each_time_and_ignored_by_git(workspace):
    workspace.tasks(right(1))
    for _ in range(2):
        assert workspace.pytest("--vlm-backend=mock", ".").code == 0
    runs = workspace.path / "reports" / "runs"
    assert len(list(runs.glob("*/records.jsonl"))) == 2
    assert "*" in (runs / ".gitignore").read_text("utf-8").splitlines()


def test_a_run_folder_holds_no_absolute_path(workspace):
    workspace.picture()
    workspace.write("tasks/broken.png", "not a picture")
    workspace.write("echo.py", "def answer(request): return open(f'{request.media[0]}.gone')")
    workspace.tasks(
        right(1, media=str(workspace.path / "tasks/a.png")), right(2, media="broken.png")
    )
    workspace.echo(workspace.path / "tasks", "--vlm-report")
    assert {record.status for record in workspace.records()} == {"generation_error", "input_error"}
    for file in filter(lambda path: path.is_file(), workspace.out.rglob("*")):
        assert str(workspace.path).encode() not in file.read_bytes(), file

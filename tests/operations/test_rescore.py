import pytest

import pytest_vlm
from tests.commands import vlm
from tests.workspace import failing, right, wrong


def first_run(workspace, *lines, **options):
    workspace.tasks(*lines)
    pytest_vlm.run("tasks", ["python:echo:answer"], out="first", retries=0, **options)


def scores(workspace):
    return {record.task_id: record.score for record in workspace.records() if record.final}


@pytest.mark.parametrize("name", ["tasks/t.jsonl", "fixed.jsonl"])
def test_a_corrected_answer_is_scored_without_the_model(workspace, name):
    first_run(workspace, right(1), wrong(2), failing(3), gates=["score>=0.6"])
    calls, original = workspace.calls(), (workspace.path / "first/records.jsonl").read_bytes()
    assert vlm("rescore", "first").code == 1

    workspace.tasks(right(1), wrong(2, expected="no", tags=["fixed"]), failing(3), name=name)
    ran = vlm("rescore", "first", *[name] * (name == "fixed.jsonl"), "-o", "out")
    assert (ran.code, "1 task changed score (tasks/t.jsonl::2)" in ran.output) == (0, True)
    assert scores(workspace) == {"1": 1, "2": 1, "3": 0}
    assert workspace.run().manifest.known_tags == ["fixed"]
    assert workspace.calls() == calls
    assert (workspace.path / "first/records.jsonl").read_bytes() == original
    assert vlm("verify", "out").code == 0


def test_a_mended_scorer_clears_its_errors_from_the_folder_alone(workspace):
    scorer = "def pytest_vlm_scorers():\n    return {'mine': lambda task, reply: %s}"
    workspace.write("broken.py", scorer % "1 / 0")
    workspace.write("mended.py", scorer % "len(reply.text) / 4")
    workspace.configure('[tool.pytest-vlm]\nplugins = ["broken"]')
    first_run(workspace, right(1, scoring={"type": "mine"}))
    workspace.configure('[tool.pytest-vlm]\nplugins = ["mended"]')
    (workspace.path / "tasks/t.jsonl").unlink()
    assert vlm("rescore", "first", "-o", "out").code == 0
    assert [(r.status, r.error, r.score) for r in workspace.records()] == [("ok", None, 0.75)]


def test_answers_can_be_given_to_tasks_that_had_none(workspace):
    first_run(workspace, {"prompt": "say yes"}, {"prompt": "fail"})
    workspace.tasks({"prompt": "say yes", "expected": "yes"}, {"prompt": "fail", "expected": "x"})
    vlm("rescore", "first", "-o", "out")
    assert sorted(scores(workspace).values()) == [0, 1]


def test_a_changed_question_or_picture_is_refused(workspace):
    picture = workspace.picture()
    first_run(workspace, right(1), right(2, media=picture), {"prompt": "so", "expected": "so"})
    workspace.tasks(
        right(1, prompt="?"), right(2, media=picture), {"prompt": "!", "expected": "so"}
    )
    workspace.picture(colour="blue")
    ran = vlm("rescore", "first", "-o", "out")
    assert (ran.code, workspace.out.exists()) == (4, False)
    assert ran.output.count("its question changed") == 2
    assert "::2: its media changed" in ran.output

    assert vlm("rescore", "first", "-o", "out", "--allow-changed").code == 0
    assert workspace.run().tasks["tasks/t.jsonl::1"].prompt == "1 say yes"
    assert "asked differently" in workspace.run().manifest.notes[-1]


def test_removed_and_new_tasks_are_named(workspace):
    first_run(workspace, right(1), wrong(2))
    workspace.tasks(right(3), right(1))
    ran = vlm("rescore", "first", "-o", "out")
    assert "no longer in their files: tasks/t.jsonl::2" in ran.output
    assert "not scored: tasks/t.jsonl::3" in ran.output
    assert (scores(workspace), workspace.summary()["complete"]) == ({"1": 1}, True)


def test_what_rescore_refuses(workspace):
    first_run(workspace, right(1))
    workspace.tasks(right(9), name="other.jsonl")
    assert "None of these tasks" in vlm("rescore", "first", "other.jsonl").output
    assert "being read" in vlm("rescore", "first", "-o", "first", "--overwrite").output
    records = workspace.path / "first/records.jsonl"
    records.write_bytes(records.read_bytes().replace(b'"yes"', b'"yep"'))
    assert "was changed" in vlm("rescore", "first").output


@pytest.mark.parametrize("others", [[], [right(1)]])
def test_one_of_the_runs_own_files_corrects_only_its_own_tasks(workspace, others):
    workspace.tasks(right(7), name="tasks/a.jsonl")
    workspace.tasks(*others, wrong(7), name="tasks/b.jsonl")
    assert workspace.echo("--deselect=tasks/b.jsonl::7").code == 0
    ran = vlm("rescore", "out", "tasks/b.jsonl")
    assert "--allow-changed" not in ran.output
    assert ("0 tasks changed score" if others else "None of these tasks") in ran.output


def test_a_corrected_copy_can_be_applied_twice(workspace):
    first_run(workspace, wrong(1))
    workspace.tasks(wrong(1, expected="no"), name="fixed.jsonl")
    assert vlm("rescore", "first", "fixed.jsonl", "-o", "second").code == 0
    assert vlm("rescore", "second", "fixed.jsonl", "-o", "out").code == 0

import pytest
from msgspec.structs import replace

from pytest_vlm.analysis import summarize
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.operations.compare import join_runs
from pytest_vlm.records import write_run
from tests.commands import vlm
from tests.runs import answers, make_run, make_task, make_tasks


def joined(folder, **runs):
    for name, run in runs.items():
        write_run(folder / name / "out", run)
    return join_runs([folder / name / "out" for name in runs])


def test_runs_are_paired_on_the_tasks_that_they_share(tmp_path):
    tasks = make_tasks(4)
    later = [
        replace(tasks[1], id="renamed", prompt="Reworded?"),
        tasks[0],
        replace(tasks[2], expected="corrected"),
        make_task(9),
    ]
    run = joined(
        tmp_path,
        may=make_run({"a": [1, 0, 0, 0], "b": [0, 0, 1, 1]}, tasks),
        june=make_run({"a": [[1, 0], [1, 1], [0, 0], [0, 0]]}, later),
    )
    summary = summarize(run, hooks_from())
    scores = {name: figures.score for name, figures in summary.candidates.items()}
    assert scores == {"a@may/out": 0.5, "b": 0, "a@june/out": 0.75}
    assert (summary.complete, summary.recommended) == (True, "a@june/out")
    assert "the wording of 1 task differs" in run.manifest.notes[-1]


@pytest.mark.parametrize(("cpu", "winner"), [("Test CPU", "quick"), ("Faster CPU", "slow")])
def test_latency_counts_only_on_like_hardware(tmp_path, cpu, winner):
    quick = make_run({"quick": answers([1, 1], latency_ms=10)})
    quick.manifest.environment.hardware["cpu"] = cpu
    run = joined(tmp_path, one=make_run({"slow": answers([1, 1], latency_ms=900)}), two=quick)
    summary = summarize(run, hooks_from())
    assert summary.recommended == winner
    assert any("hardware" in note for note in summary.notes) == (winner == "slow")


def test_an_incomplete_run_is_compared_on_what_it_has_and_wins_nothing(tmp_path):
    run = joined(tmp_path, one=make_run({"a": [0, 1]}), two=make_run({"b": [1]}, make_tasks(2)))
    summary = summarize(run, hooks_from())
    assert (summary.comparisons[0].tasks, summary.recommended) == (1, None)


def test_the_command(workspace):
    write_run(workspace.path / "one", make_run({"a": [1] * 20}))
    write_run(workspace.path / "two", make_run({"b": [1, 0] * 10}))
    write_run(workspace.path / "far", make_run({"c": [1]}, [make_task(99)]))
    ran = vlm("compare", "two", "one", "--gate=score>=0.9")
    assert (ran.code, "a beats b by 0.500" in ran.output) == (0, True)
    assert not (workspace.path / "reports").exists()
    for others in ([], ["one"], ["far"], ["absent"]):
        assert vlm("compare", "one", *others).code == 4


def test_edited_records_are_named_and_skipped_tasks_left_out(tmp_path):
    partial = make_run({"b": [1, 1]})
    partial.manifest.unselected = {"b": list(partial.tasks)[1:]}
    write_run(tmp_path / "one", make_run({"a": answers([1, 0], latency_ms=5.0)}))
    write_run(tmp_path / "two", partial)
    records = tmp_path / "one" / "records.jsonl"
    records.write_bytes(records.read_bytes().replace(b"5.0", b"4.0"))
    run = join_runs([tmp_path / "one", tmp_path / "two"])
    assert len(run.tasks) == 1
    assert any("one was changed after it was written" in note for note in run.manifest.notes)


def test_part_of_a_run_and_a_pilot_stay_what_they_are(tmp_path):
    part, pilot = make_run({"b": [1, 1]}), make_run({"c": [1, 0]}, sample=2)
    part.manifest.subset, pilot.manifest.population = "--lf chose it", 50
    run = joined(tmp_path, whole=make_run({"a": [0, 1]}), part=part, pilot=pilot)
    summary = summarize(run, hooks_from())
    assert summary.recommended is None
    assert "This is part of a run: in part/out, --lf chose it." in summary.notes
    assert "pilot/out is a pilot on 2 of 50 tasks." in run.manifest.notes

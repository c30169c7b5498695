import shutil

import pytest
from msgspec.structs import replace

import pytest_vlm
from pytest_vlm.core.task import Digest
from pytest_vlm.records import read_run, write_run
from tests.commands import vlm
from tests.workspace import failing, right, wrong

ECHO = ["python:echo:answer"]


def run_shards(workspace, *extra, total=2, **options):
    workspace.tasks(*map(right, range(9)), *map(wrong, "abc"), *extra)
    for index in range(1, total + 1):
        pytest_vlm.run("tasks", ECHO, out=f"shards/{index}", shard=f"{index}/{total}", **options)


def test_merged_shards_give_the_scores_and_gates_of_one_run(workspace):
    gates = ["score>=0.75", "score>=0.8"]
    run_shards(workspace, gates=gates)
    whole = pytest_vlm.run("tasks", ECHO, out="whole", gates=gates)
    assert vlm("merge", "shards/2", "shards/1", "-o", "out").code == 1
    summary = workspace.summary()
    assert [gate["message"] for gate in summary["gates"]] == [
        g.message for g in whole.summary.gates
    ]
    assert [gate["status"] for gate in summary["gates"]] == ["passed", "failed"]
    assert list(workspace.run().tasks) == list(whole.run.tasks)
    assert vlm("verify", "out").code == 0


@pytest.mark.parametrize(
    ("option", "code"),
    [
        ("--vlm-fail-under=0.75", 0),
        ("--fail-under=0.76", 1),
        ("--gate=score>=0.8", 1),
        ("--vlm-gate=scor>=0.8", 4),
        ("--baseline=absent.json", 4),
        ("--tolerance=2", 4),
    ],
)
def test_gates_given_to_merge(workspace, option, code):
    run_shards(workspace)
    assert vlm("merge", "shards", "--out", "out", option).code == code
    assert workspace.out.exists() == (code != 4)


def test_an_error_fails_the_merge_unless_a_gate_judges_errors(workspace):
    run_shards(workspace, failing("f"), retries=0)
    ran = vlm("merge", "shards")
    assert (ran.code, "FAILED tasks/t.jsonl::f[" in ran.output) == (1, True)
    assert vlm("merge", "shards", "--gate=error_rate<=0.1").code == 0


def test_a_shard_may_be_empty_and_the_output_may_lie_among_the_shards(workspace):
    workspace.tasks(right(1))
    for index in (1, 2):
        pytest_vlm.run("tasks", ECHO, out=f"shards/{index}", shard=f"{index}/2")
    assert vlm("merge", "shards", "-o", "shards/all").code == 0
    assert vlm("merge", "shards", "-o", "shards/all").code == 4
    assert vlm("merge", "shards", "-o", "shards/all", "--overwrite").code == 0


def test_gaps_and_overlaps_are_named(workspace):
    run_shards(workspace, total=3)
    shutil.copytree("shards/1", "again")
    ran = vlm("merge", "shards/1", "again", "shards/2", "-o", "out")
    assert ran.code == 4
    assert "shard 1/3 overlaps" in ran.output
    assert "shard 3/3 is missing" in ran.output
    assert not workspace.out.exists()


def with_options(**changes):
    return lambda run: setattr(run.manifest, "options", replace(run.manifest.options, **changes))


def with_entry(**changes):
    def change(run):
        for name, entry in run.manifest.candidates.items():
            run.manifest.candidates[name] = replace(
                entry, settings=replace(entry.settings, **changes)
            )

    return change


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (with_options(max_tokens=5), "--vlm-max-tokens: None in"),
        (with_options(shard=(2, 3)), "into 2 and into 3"),
        (with_options(shard=None), "is no shard"),
        (with_entry(system="Be brief"), "`system` of"),
        (lambda run: run.records.pop(), "is incomplete"),
        (lambda run: run.tasks.popitem(), "hold 11 of 12 tasks"),
        (lambda run: setattr(run.manifest, "population_sha256", "0"), "selection of tasks"),
        (
            lambda run: run.manifest.task_files.update({"tasks/t.jsonl": Digest("0", 0)}),
            "content of tasks/t.jsonl",
        ),
    ],
)
def test_a_shard_that_does_not_fit_is_refused(workspace, change, words):
    run_shards(workspace)
    shard = read_run(workspace.path / "shards/2")
    change(shard)
    write_run(shard.path, shard, overwrite=True)
    ran = vlm("merge", "shards")
    assert (ran.code, words in ran.output) == (4, True), ran.output


def test_unlike_hardware_is_noted_and_passes_for_neither(workspace):
    run_shards(workspace)
    shard = read_run(workspace.path / "shards/2")
    shard.manifest.environment.hardware["cpu"] = "Another"
    write_run(shard.path, shard, overwrite=True)
    assert "different hardware" in vlm("merge", "shards", "-o", "out").output
    assert workspace.run().manifest.environment.hardware == {}


@pytest.mark.parametrize(
    ("fact", "code", "words"), [("processor", 0, "different hardware"), ("dtype", 4, "`dtype` of")]
)
def test_shards_may_differ_in_their_processor_but_not_their_arithmetic(
    workspace, fact, code, words
):
    run_shards(workspace)
    for index in "12":
        shard = read_run(workspace.path / "shards" / index)
        for entry in shard.manifest.candidates.values():
            entry.identity = entry.facts = {fact: index}
        write_run(shard.path, shard, overwrite=True)
    ran = vlm("merge", "shards")
    assert (ran.code, words in ran.output) == (code, True)


def test_python_tests_and_their_tags_are_joined(workspace):
    run_shards(workspace)
    shard = read_run(workspace.path / "shards/2")
    shard.manifest.python_tests, shard.manifest.known_tags = ["test_a.py::test_a"], ["scripted"]
    write_run(shard.path, shard, overwrite=True)
    assert vlm("merge", "shards", "-o", "out", "--gate=score[scripted]>=0").code == 0
    assert workspace.run().manifest.python_tests == ["test_a.py::test_a"]


def test_a_metric_that_only_pytest_loaded_is_not_lost_in_silence(workspace):
    workspace.write("conftest.py", "def pytest_vlm_metrics():\n    return {'size': len}\n")
    workspace.tasks(right(1))
    assert workspace.echo("--vlm-shard=1/1").code == 0
    ran = vlm("merge", "out")
    assert (ran.code, "The metric size is left out" in ran.output) == (0, True)
    assert workspace.echo("--vlm-shard=1/1", "--vlm-gate=size>=1", "--vlm-overwrite").code == 0
    ran = vlm("merge", "out")
    assert (ran.code, "`plugins` setting" in ran.output) == (4, True)


@pytest.mark.parametrize(
    "change",
    [
        with_options(timeout=900, retries=5),
        with_entry(timeout_seconds=900, api_key_env="OTHER", size_b=2, device="cuda:1"),
    ],
)
def test_shards_may_differ_in_what_a_resume_may_change(workspace, change):
    run_shards(workspace)
    shard = read_run(workspace.path / "shards/2")
    change(shard)
    write_run(shard.path, shard, overwrite=True)
    assert vlm("merge", "shards").code == 0


def test_of_the_shards_ways_to_judge_the_strictest_holds(workspace):
    run_shards(workspace, require="any")
    shard = read_run(workspace.path / "shards/2")
    with_options(require="all", tolerance=0.01, strict=True, review=True)(shard)
    write_run(shard.path, shard, overwrite=True)
    assert vlm("merge", "shards", "-o", "out").code == 1
    merged = workspace.run().manifest.options
    assert merged == replace(shard.manifest.options, shard=None)


def test_an_errored_item_gives_its_error(workspace):
    run_shards(workspace, failing("f"), retries=0)
    assert "it broke" in vlm("merge", "shards").last_line


@pytest.mark.parametrize(("second", "merged"), [(4, 4), (8, None)])
def test_the_concurrency_is_kept_where_the_shards_agree(workspace, second, merged):
    workspace.tasks(*map(right, range(4)))
    for index, many in enumerate((4, second), 1):
        how = {"shard": f"{index}/2", "fast": True, "concurrency": many}
        pytest_vlm.run("tasks", ECHO, out=f"shards/{index}", **how)
    assert vlm("merge", "shards", "-o", "out").code == 0
    assert [e.concurrency for e in workspace.run().manifest.candidates.values()] == [merged]

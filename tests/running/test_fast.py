"""The answer cache and timed samples."""

import pytest

import pytest_vlm
from tests.workspace import failing, right

KNOWN = {"backend": "python:echo:answer", "version": "1"}


def run(tasks, candidate=KNOWN, **options):
    return pytest_vlm.run(tasks, candidate, fast=True, retries=0, **options)


def test_a_rerun_asks_only_its_errors_and_has_no_latency(workspace):
    tasks = [right(1, media=workspace.picture("a.png")), failing(2)]
    run(tasks)
    again = run(tasks)
    assert workspace.calls() == ["1 say yes", "2 fail yes", "2 fail yes"]
    cached = next(record for record in again.records if record.cached)
    assert (cached.timing, cached.latency_ms, cached.score, cached.pictures) == (
        "reused",
        None,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("candidate", "options"),
    [
        ({"version": "2"}, {}),
        ({"version": None}, {}),
        ({"system": "Be brief."}, {}),
        ({"max_image_side": 8}, {}),
        ({"parameters": {"top_k": 3}}, {}),
        ({}, {"max_tokens": 5}),
        ({}, {"no_cache": True}),
    ],
)
def test_whatever_can_change_an_answer_misses(workspace, candidate, options):
    task = right(1, media=workspace.picture("a.png"))
    run(task)
    assert not run(task, KNOWN | candidate, **options).records[0].cached


def test_a_picture_replaced_under_its_name_misses(workspace):
    task = right(1, media=workspace.picture("a.png", "red"))
    run(task)
    workspace.picture("a.png", "blue")
    assert not run(task).records[0].cached


def test_sampling_and_later_repetitions_bypass_it(workspace):
    sampling = KNOWN | {"parameters": {"temperature": 0.7}}
    run(right(1), sampling)
    assert not run(right(1), sampling).records[0].cached
    run(right(1))
    assert [record.cached for record in run(right(1), repetitions=2).records] == [True, False]


def test_a_cached_answer_keeps_its_cost_and_spends_nothing(workspace):
    workspace.write(
        "echo.py", "from pytest_vlm import Reply\ndef answer(_): return Reply('yes', cost_usd=0.5)"
    )
    run(right(1))
    again = run(right(1), budget=0.01)
    assert again.passed
    assert again.summary.candidates["answer"].cost_per_item == 0.5


def test_a_damaged_cache_only_misses(workspace):
    workspace.write(".pytest_cache/d/pytest-vlm/answers.sqlite", "junk" * 500)
    assert run(right(1)).passed


def test_time_sample_adds_isolated_timings_to_a_cached_run(workspace):
    tasks = list(map(right, range(6)))
    run(tasks)
    results = run(tasks, time_sample=2)
    phases = [(record.phase, record.timing) for record in results.run.records]
    assert phases[:3] == [("warmup", "isolated"), *[("time_sample", "isolated")] * 2]
    assert set(phases[3:]) == {("measure", "reused")}


def test_a_changed_price_is_never_served_from_the_cache(workspace):
    workspace.write(
        "echo.py",
        "from pytest_vlm import Reply\n"
        "def answer(_): return Reply('yes', input_tokens=10**6, output_tokens=0)",
    )

    def record(**price):
        return run(right(1), KNOWN | {"price": price}).records[0]

    assert record(input=1, output=1).cost_usd == 1
    assert record(input=2, output=1).cost_usd == 2
    record(hour=1)
    assert not record(hour=1000).cached

from itertools import product
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.statistics_simulation import GROUPINGS, coverage, firing_rate, paired_coverage
from pytest_vlm.analysis.intervals import (
    _student,
    difference_interval,
    overall_mean,
    score_interval,
)
from pytest_vlm.analysis.significance import SignFlips, holm, thresholds
from tests.runs import make_tasks

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def groups_of(values):
    return st.lists(st.lists(values, min_size=1, max_size=4), min_size=1, max_size=12)


def alone(values):
    return [[value] for value in values]


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize(
    ("right", "tasks", "wilson"),
    [(10, 10, (0.7225, 1)), (0, 10, (0, 0.2775)), (81, 263, (0.2553, 0.3662))],
)
def test_independent_tasks_get_wilsons_interval(right, tasks, wilson):
    scores = alone([1] * right + [0] * (tasks - right))
    assert score_interval(scores) == pytest.approx(wilson, abs=1e-4)


@pytest.mark.parametrize(("freedom", "table"), [(2, 4.303), (7, 2.365), (30, 2.042)])
def test_students_t(freedom, table):
    assert _student(freedom) == pytest.approx(table, rel=0.01)


@seeded
@given(groups_of(st.floats(0, 1)))
def test_a_score_lies_inside_an_interval_with_a_width(groups):
    low, high = score_interval(groups)
    assert 0 <= low <= round(overall_mean(groups), 6) <= high <= 1
    assert high - low > 0.05


@seeded
@given(groups_of(st.floats(-1, 1)))
def test_a_paired_interval_mirrors_with_its_sides(groups):
    low, high = difference_interval(groups)
    assert -1 <= low <= round(overall_mean(groups), 6) <= high <= 1
    assert high > low
    assert difference_interval([[-value for value in g] for g in groups]) == (-high, -low)


def test_repetitions_and_shared_media_are_not_more_evidence(figures_of):
    results = [1] * 7 + [0] * 3
    once = figures_of(results).score_ci
    assert figures_of([[result] * 5 for result in results]).score_ci == once
    fourfold = [result for result in results for _ in range(4)]
    assert figures_of(fourfold, tasks=make_tasks(40, per_picture=4)).score_ci == once
    assert width(figures_of(fourfold).score_ci) < 0.6 * width(once)


@seeded
@given(st.lists(st.sampled_from([-2, -1, -0.5, 0, 0.5, 1, 2]), min_size=1, max_size=9))
def test_the_sign_flip_test_counts_every_choice_of_signs(totals):
    sums = [sum(signed) for signed in product(*((total, -total) for total in totals))]
    exact = sum(each >= sum(totals) for each in sums) / len(sums)
    assert SignFlips(alone(totals)).p_value() == pytest.approx(exact, rel=1e-5)


def test_many_flips_are_near_the_binomial():
    exact = sum(comb(200, lost) for lost in range(115, 201)) / 2**200
    assert SignFlips(alone([1] * 115 + [-1] * 85)).p_value() == pytest.approx(exact, rel=0.02)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == [0.09, 0.04, 0.09, 0.6]


@seeded
@given(st.integers(0, 14), st.lists(st.integers(0, 14), max_size=25))
def test_the_tests_that_can_fire_share_five_percent(overall, moved):
    tags = [SignFlips(alone([1] * size)) for size in moved]
    for_suite, for_tag = thresholds(SignFlips(alone([1] * overall)), tags)
    assert for_suite + for_tag * sum(tag.smallest_p <= for_tag for tag in tags) <= 0.05 + 1e-12


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_intervals_cover_the_truth(grouping):
    assert 0.93 <= coverage(30, *grouping, trials=150) <= 0.98


def test_paired_intervals_cover_the_truth():
    assert 0.93 <= paired_coverage(100, 4, trials=40) <= 0.99


def test_the_gate_is_quiet_on_noise_and_finds_a_loss():
    assert firing_rate(100, 4, 20, trials=200) <= 0.075
    assert firing_rate(100, 1, 20, trials=30, loss=0.25) >= 0.9


def test_groups_that_happen_to_agree_do_not_narrow_the_interval():
    low, high = score_interval([[1, 1, 1, 0]] * 2)
    separate = score_interval([[1]] * 6 + [[0]] * 2)
    assert low <= separate[0] < separate[1] <= high

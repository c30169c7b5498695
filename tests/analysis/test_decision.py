import pytest

from tests.runs import answers, make_entry, make_run, make_tasks


def right(many, of=400, **fields):
    return answers([1] * many + [0] * (of - many), **fields)


def test_a_clear_lead(summary_of):
    (pair,) = summary_of({"weak": right(60, 100), "strong": right(80, 100)}).comparisons
    assert (pair.a, pair.difference, pair.a_wins, pair.b_wins) == ("strong", 0.2, 20, 0)
    assert pair.significant
    assert pair.difference_ci[0] > 0.1
    assert pair.tasks_needed is None


def test_the_tasks_said_to_be_needed_do_tell_two_apart(summary_of):
    a, b = [1] * 5 + [0] * 3 + [1] * 42, [0] * 5 + [1] * 3 + [1] * 42
    (pair,) = summary_of({"a": a, "b": b}).comparisons
    assert not pair.significant
    assert f"About {pair.tasks_needed} tasks" in pair.sentence
    times = pair.tasks_needed // 50
    assert summary_of({"a": a * times, "b": b * times}).comparisons[0].significant
    assert not summary_of({"a": a * (times // 4), "b": b * (times // 4)}).comparisons[0].significant


def test_more_comparisons_need_more_evidence(summary_of):
    two = {"a": right(100, 100), "b": right(93, 100)}
    assert summary_of(two).comparisons[0].significant
    many = two | {name: right(93, 100) for name in "cdef"}
    assert not any(pair.significant for pair in summary_of(many).comparisons)


def test_wins_on_few_pictures_are_little_evidence(summary_of):
    results = {"a": right(100, 100), "b": right(88, 100)}
    assert not summary_of(results, tasks=make_tasks(100, per_picture=4)).comparisons[0].significant


@pytest.mark.parametrize(
    ("best", "other", "winner"),
    [
        ({"cost_usd": 2}, {"cost_usd": 1}, "other"),
        ({"cost_usd": 2}, {"cost_usd": 0}, "other"),
        ({"cost_usd": 1, "latency_ms": 9}, {"cost_usd": 2, "latency_ms": 1}, "best"),
        ({"cost_usd": 2}, {}, "best"),
        ({"cost_usd": 2, "latency_ms": 9}, {"latency_ms": 1}, "best"),
        ({"latency_ms": 9}, {"latency_ms": 1}, "other"),
        ({"latency_ms": 9}, {}, "best"),
        ({}, {"latency_ms": 9}, "best"),
        ({}, {"cost_usd": 1}, "best"),
        ({"latency_ms": 9, "timing": "concurrent"}, {"latency_ms": 1}, "best"),
    ],
)
def test_within_the_tolerance_only_a_known_saving_wins(summary_of, best, other, winner):
    summary = summary_of({"best": right(360, **best), "other": right(359, **other)})
    assert summary.recommended == winner
    assert summary.candidates[winner].verdict.startswith("Recommended")


def test_being_near_on_few_tasks_shows_nothing(summary_of):
    results = {"best": right(55, 60, cost_usd=2), "cheap": right(54, 60, cost_usd=1)}
    summary = summary_of(results)
    assert (summary.recommended, summary.pareto) == ("best", ["best", "cheap"])
    assert "may be up to" in summary.candidates["cheap"].verdict
    assert summary_of(results, tolerance=0.1).recommended == "cheap"


def test_a_tie_goes_to_the_cheaper(summary_of):
    summary = summary_of({"dear": right(4, 5, cost_usd=2), "cheap": right(4, 5, cost_usd=1)})
    assert (summary.recommended, summary.pareto) == ("cheap", ["cheap"])
    assert summary.candidates["dear"].verdict.startswith("Off the frontier: cheap is cheaper")


def test_less_memory_keeps_a_local_model_on_the_frontier(summary_of):
    sizes = {"big": (9, 900), "small": (7, 100), "neither": (7, 950)}
    results = {name: right(n, 10, peak_memory_mib=mib) for name, (n, mib) in sizes.items()}
    assert summary_of(results).pareto == ["big", "small"]


def test_gates_come_first(summary_of):
    results = {
        "cheap": right(10, 10, cost_usd=1, details={"schema_valid": False}),
        "sound": right(8, 10, cost_usd=5, details={"schema_valid": True}),
    }
    summary = summary_of(results, gates=("schema_valid>=1",))
    assert (summary.recommended, summary.pareto) == ("sound", ["sound"])
    assert "schema_valid>=1" in summary.candidates["cheap"].verdict
    assert summary_of(results, gates=("cost_per_item<=0",)).recommended is None


def test_a_mock_is_never_recommended(summary_of):
    entries = {"mock": make_entry("mock", "mock")}
    assert summary_of({"mock": [1, 1], "a": [1, 0]}, entries=entries).recommended == "a"
    lone = summary_of({"mock": [1]}, entries=entries)
    assert (lone.recommended, lone.pareto, "mock" in lone.notes[0]) == (None, [], True)


@pytest.mark.parametrize("results", [[0, 0], ["auth_error"] * 2, [None, None]])
def test_nothing_right_is_no_recommendation(summary_of, results):
    assert summary_of({"a": results}).recommended is None


@pytest.mark.parametrize(("name", "value"), [("stopped", "-x"), ("subset", "--lf")])
def test_part_of_a_run_recommends_nothing(summary_of, name, value):
    run = make_run({"a": [1]})
    setattr(run.manifest, name, value)
    assert summary_of(run).recommended is None


def test_skipping_the_hard_tasks_wins_nothing(summary_of):
    run = make_run({"picky": [1, 0.5], "thorough": [1, 1, 0, 0]})
    run.manifest.unselected = {"picky": list(run.tasks)[2:]}
    assert summary_of(run).recommended == "thorough"


def test_a_fallback_follows_only_what_shows_without_the_answer_key(summary_of):
    invalid = {"score": 0, "details": {"schema_valid": False}}
    cheap = [*answers([1, 0, invalid], cost_usd=1), "server_error"]
    (cascade,) = summary_of({"cheap": cheap, "strong": right(4, 4, cost_usd=10)}).cascades
    assert (cascade.first, cascade.fallback, cascade.fallback_rate) == ("cheap", "strong", 0.5)
    assert (cascade.score, cascade.cost_per_item) == (0.75, (3 + 20) / 4)
    assert summary_of({"cheap": cheap, "strong": right(4, 4)}).cascades[0].cost_per_item is None


def test_a_lone_candidate_is_stated_and_not_endorsed(summary_of):
    summary = summary_of({"a": [1, 0, 0]})
    assert summary.recommended == "a"
    assert summary.verdict == "a scores 0.333, with no gate to pass and no rival to compare with."
    gated = summary_of({"a": [1, 0, 0]}, gates=("score>=0.3",))
    assert gated.verdict == "a scores 0.333 and fails no gate, with no rival to compare with."


def test_latencies_at_different_concurrency_decide_nothing(summary_of):
    times = {"busy": 900, "idle": 100}
    run = make_run({n: right(400, latency_ms=ms, timing="concurrent") for n, ms in times.items()})
    run.manifest.candidates["busy"].concurrency = 32
    run.manifest.candidates["idle"].concurrency = 4
    summary = summary_of(run)
    assert summary.pareto == ["busy", "idle"]
    assert "concurrency" in summary.notes[0]

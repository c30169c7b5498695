import re

import pytest

from pytest_vlm.analysis import check_gates, judges_errors
from pytest_vlm.analysis.metrics import METRICS
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.hooks import hooks_from
from tests.runs import answers, make_entry, make_run, make_task

MEASURED = {"latency_ms": 1500, "ttft_ms": 200, "peak_memory_mib": 2048, "cost_usd": 0.002}


def metrics(**by_name):
    return type("Plugin", (), {"pytest_vlm_metrics": lambda self: by_name})()


@pytest.fixture
def judged(summary_of):
    def judge(gate, results, *plugins, **how):
        (result,) = summary_of({"a": results}, *plugins, gates=(gate,), **how).gates
        return result

    return judge


@pytest.mark.parametrize(
    ("passing", "failing"),
    [
        ("score>=0.8", "score>0.8"),
        (" score >= 80% ", "score>=.81"),
        ("score[OCR text]==1", "score[ocr_text]<1"),
        ("score_low>=0.4", "score_low>=0.7"),
        ("correct_rate[ocr_text]>=1", "correct_rate>=0.9"),
        ("latency_p95<=1.5s", "latency_p95<=1499ms"),
        ("ttft_p50<=300ms", "ttft_p50<=0.1s"),
        ("memory_peak<=2GiB", "memory_peak<=2GB"),
        ("cost_per_item<=$0.002", "cost_per_item<=1e-3"),
        ("error_rate<=0", "error_rate>0"),
        ("truncated_rate<=0.1", "truncated_rate<=0"),
    ],
)
def test_each_gate_on_both_sides_of_its_limit(judged, passing, failing):
    tasks = [make_task(number, tags=("ocr_text",) * (number < 4)) for number in range(10)]
    results = answers([1] * 8 + [0, {"score": 0, "finish_reason": "length"}], **MEASURED)
    assert judged(passing, results, tasks=tasks).status == "passed"
    assert judged(failing, results, tasks=tasks).status == "failed"


def test_binary_rounding_fails_no_gate(judged):
    assert (0.1 + 0.7) / 2 < 0.4
    assert judged("score>=0.4", [0.1, 0.7]).status == "passed"


def test_a_near_miss_shows_the_digits_that_differ(judged):
    assert "0.79996, needs >= 0.8" in judged("score>=0.8", [0.79996]).message


@pytest.mark.parametrize("name", [name for name in METRICS if name != "error_rate"])
def test_a_gate_with_no_data_fails(judged, name):
    metric = METRICS[name]
    gate = f"{name}{'[x]' * bool(metric.takes)}<=1{next(iter(metric.quantity.units))}"
    result = judged(gate, ["auth_error"], tasks=[make_task(0, scoring={}, expected=None)])
    assert (result.status, result.message[:7]) == ("failed", "no data")


def test_a_field_is_gated_by_its_path(judged):
    results = [{"score": 0.5, "details": {"fields": {"items[*].amount": [1, 1, 3]}}}]
    assert judged("field_f1[items[*].amount]>=0.5", results).value == 0.5
    assert "did you mean 'items[*].amount'" in judged("field_f1[items.amount]>=0", results).message


def test_a_timeout_is_slower_than_any_limit(judged):
    results = [*answers([1] * 9, latency_ms=5), "timeout"]
    late = judged("latency_p95<=999min", results)
    assert (late.status, late.value, "1 timeout" in late.message) == ("failed", None, True)
    assert judged("latency_p50<=5ms", results).status == "passed"


@pytest.mark.parametrize(
    ("state", "status"),
    [
        ({"known_tags": ["ocr"]}, "skipped"),
        ({}, "failed"),
        ({"known_tags": ["ocr"], "stopped": "-x"}, "failed"),
        ({"known_tags": ["ocr"], "complete": False}, "failed"),
        ({"subset": "--lf"}, "skipped"),
        ({"subset": "--lf", "stopped": "the budget is spent"}, "failed"),
    ],
)
def test_gates_that_cannot_be_judged(summary_of, state, status):
    run = make_run({"a": [1]}, gates=("score[ocr]>=0",))
    for name, value in state.items():
        setattr(run.manifest, name, value)
    assert [gate.status for gate in summary_of(run).gates] == [status]


def test_any_needs_one_candidate_that_passes_every_gate(summary_of):
    results = {"good": answers([1], latency_ms=900), "quick": answers([0.5], latency_ms=9)}
    gates = ("score>=1", "score >= 1")
    assert not summary_of(results, gates=gates).passed
    summary = summary_of(results, gates=gates, require="any")
    assert [(gate.name, gate.status) for gate in summary.gates] == [
        ("score>=1[good]", "passed"),
        ("score>=1[quick]", "skipped"),
    ]
    assert not summary.candidates["quick"].eligible
    assert not summary_of(results, gates=(*gates, "latency_p50<=1e1ms"), require="any").passed


def test_a_users_metric_is_summarized_and_gated(judged):
    plugin = metrics(misses=lambda records: sum(not record.score for record in records))
    check_gates(["misses<=1"], hooks_from(plugin), ())
    assert judged("misses<=1", [0, 1, "timeout"], plugin).value == 2
    assert "no data" in judged("misses<=1", [1]).message


@pytest.mark.parametrize("metric", [lambda _: 1 / 0, lambda _: float("nan"), lambda _: "high"])
def test_a_faulty_metric_fails_its_gate_and_nothing_else(judged, metric):
    assert judged("mine<=1", [1], metrics(mine=metric)).status == "failed"


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ("score", "Quote it"),
        ("score=>0.8", "METRIC>=NUMBER"),
        ("score>=0,8", "METRIC>=NUMBER"),
        ("score>=nan", "METRIC>=NUMBER"),
        ("score>=80", "80%"),
        ("score>=1s", "leave out 's'"),
        ("scroe>=0.8", "did you mean 'score'"),
        ("latency_p99<=2s", "did you mean 'latency_p95'"),
        ("latency_p95<=2", "ms or s"),
        ("cost_per_item<=1e999", "too large"),
        ("score[orc]>=0.8", "did you mean 'ocr'"),
        ("field_f1>=0.8", "name a field"),
    ],
)
def test_a_bad_gate_is_refused_with_its_remedy(gate, words):
    with pytest.raises(UsageError, match=re.escape(words)):
        check_gates([gate], hooks_from(), ["ocr"])


def test_a_built_in_name_is_not_for_users():
    with pytest.raises(UsageError, match="built in"):
        check_gates([], hooks_from(metrics(score=len)), [])


def test_only_a_gate_over_all_errors_judges_them():
    assert judges_errors(["score>=1", "error_rate <= 1%"])
    assert not judges_errors(["error_rate[ocr]<=0.1", "judge_error_rate<=0"])


def test_the_docs_name_every_metric(pytestconfig):
    page = (pytestconfig.rootpath / "docs/gates.md").read_text(encoding="utf-8")
    assert [name for name in METRICS if not re.search(rf"`{name}[`\[]", page)] == []


@pytest.mark.parametrize(
    ("idle", "statuses"), [("b", ["passed", "skipped"]), ("ab", ["failed", "failed"])]
)
def test_a_deselected_candidate_is_skipped_unless_none_is_left(summary_of, idle, statuses):
    run = make_run({"a": [1], "b": [0]}, gates=("score>=1",))
    run.manifest.unselected = {name: list(run.tasks) for name in idle}
    assert [gate.status for gate in summary_of(run).gates] == statuses


def test_a_gate_says_how_many_of_its_tasks_had_no_score(summary_of):
    (gate,) = summary_of({"a": [1, None, None]}, gates=("score>=1",)).gates
    assert "(3 tasks, 2 unscored)" in gate.message


def test_a_gate_on_few_timings_says_how_few(summary_of):
    results = [{"score": 1, "latency_ms": 5.0}, 1, 1]
    (gate,) = summary_of({"a": results}, gates=("latency_p95<=1s",)).gates
    assert "(1 isolated timing for 3 items)" in gate.message


def test_a_mock_does_not_pass_for_a_model(summary_of):
    def passed(results):
        entries = {name: make_entry(name, "mock") for name in results if name != "real"}
        return summary_of(results, entries=entries, gates=("score>=1",), require="any").passed

    assert not passed({"mock": [1], "real": [0]})
    assert passed({"mock": [0], "real": [1]})
    assert passed({"mock": [1], "other": [0]})

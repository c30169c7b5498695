import json
import random
import subprocess
import sys

import msgspec
import pytest

from pytest_vlm.analysis import formal_problems, timed_records, wording
from pytest_vlm.records import Review, Verdict
from tests.runs import (
    FILE,
    answers,
    make_entry,
    make_record,
    make_run,
    make_task,
    make_tasks,
    varied_run,
)

FIRST = make_task(0)
SCHEMA = {"type": "json", "schema": {"type": "object"}}


def test_errors_stay_in_the_denominator(figures_of):
    figures = figures_of([1] * 6 + [0] + ["server_error"] * 3)
    assert (figures.score, figures.error_rate, figures.correct_rate) == (0.6, 0.3, 0.6)
    assert (figures.outcomes["error"], figures.outcomes["refused"], figures.tasks) == (3, 0, 10)


def test_the_score_is_a_mean_of_task_means_over_the_last_final_measured_records(summary_of):
    extra = [
        make_record(FIRST, "a", 0, phase="warmup"),
        make_record(FIRST, "a", 0, phase="time_sample"),
        make_record(FIRST, "a", 1, attempt=2),
        make_record(FIRST, "a", "rate_limit", final=False),
    ]
    run = make_run({"a": [["timeout", 0], [1, 1], [None, None]]}, extra=extra)
    figures = summary_of(run).candidates["a"]
    assert (figures.score, figures.tasks, figures.scored_tasks, figures.items) == (0.75, 3, 2, 6)


def test_the_keys_of_summary_json(summary_of):
    summary = json.loads(msgspec.json.encode(summary_of(varied_run())))
    assert list(summary)[:5] == ["candidates", "gates", "comparisons", "pareto", "recommended"]
    figures = summary["candidates"]["model-a"]
    assert figures["score_ci"][0] < figures["score"] < figures["score_ci"][1]
    assert figures["ttft_ms"]["p50"] < figures["latency_ms"]["p50"] < figures["latency_ms"]["p95"]
    assert list(figures["by_tag"]) == ["charts", "counting", "ocr", "receipts"]
    assert figures["score_per_billion"] == figures["score"] / 2
    assert (
        min(figures[key] for key in ("tokens_per_second", "items_per_second", "cost_per_item")) > 0
    )
    assert figures["peak_memory_mib"] is None


def test_the_order_of_records_changes_no_byte(summary_of):
    shuffled = varied_run(3)
    random.Random(0).shuffle(shuffled.records)
    assert msgspec.json.encode(summary_of(shuffled)) == msgspec.json.encode(
        summary_of(varied_run(3))
    )


def test_a_summary_imports_nothing_heavy(pytestconfig):
    script = """
import sys
from pytest_vlm.analysis import summarize
from pytest_vlm.core.hooks import hooks_from
from tests.runs import make_run
summarize(make_run({"a": [1, 1], "b": [1, "timeout"]}, gates=("score>=1",)), hooks_from())
print(sorted({"numpy", "scipy", "jsonschema", "PIL"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, cwd=pytestconfig.rootpath).strip() == b"[]"


def test_a_run_with_no_records_has_no_figures(summary_of):
    summary = summary_of({"a": []}, tasks=make_tasks(3))
    figures = summary.candidates["a"]
    assert (figures.score, figures.error_rate, figures.missing) == (None, None, 3)
    assert summary.notes == ["The run is incomplete: the figures lack 3 items."]


def test_kinds_of_timing_never_mix(figures_of):
    fast = answers([1, 1], latency_ms=900, timing="concurrent")
    assert figures_of(fast).latency_ms.timing == "concurrent"
    sample = make_record(FIRST, "a", phase="time_sample", latency_ms=100)
    warmup = make_record(FIRST, "a", phase="warmup", latency_ms=5000)
    latency = figures_of(fast, extra=[sample, warmup]).latency_ms
    assert (latency.p95, latency.timing, latency.count) == (100, "isolated", 1)


def test_reused_work_is_no_latency(figures_of):
    figures = figures_of(answers([1, 1], latency_ms=2, ttft_ms=1, output_tokens=9, timing="reused"))
    assert figures.latency_ms.p50 is figures.ttft_ms.p50 is figures.tokens_per_second is None


def test_a_timeout_is_slower_than_every_answer_even_if_retried(summary_of):
    retried = make_record(FIRST, "a", "timeout", final=False, timing="isolated")
    run = make_run({"a": answers([1] * 9, latency_ms=10, ttft_ms=5)}, extra=[retried])
    figures = summary_of(run).candidates["a"]
    latency = figures.latency_ms
    assert (latency.p50, latency.p95, latency.timeouts, figures.ttft_ms.p95) == (10, None, 1, None)
    assert figures.answer_ttft_ms.count == 0
    assert retried in timed_records(run, "a")


def test_a_quick_failure_is_no_latency(figures_of):
    results = [{"score": 1, "latency_ms": 100}, {"status": "server_error", "latency_ms": 1}]
    assert figures_of(results).latency_ms.p50 == 100


def test_throughput_leaves_out_pauses_and_cached_answers(figures_of):
    spans = [(0, 2), (1, 2), (5000, 5001)]
    results = [{"score": 1, "started_at": start, "ended_at": end} for start, end in spans]
    cached = {"score": 1, "cached": True, "started_at": 9, "ended_at": 9}
    assert figures_of([*results, cached]).items_per_second == 1


def test_one_unknown_cost_makes_the_cost_unknown(figures_of):
    figures = figures_of([{"score": 1, "cost_usd": 0.01}, 1])
    assert (figures.cost_per_item, figures.cost_source) == (None, "unknown")
    spend = figures.spend
    assert (spend.total_usd, spend.known_usd, spend.unknown_attempts) == (None, 0.01, 1)


@pytest.mark.parametrize(("status", "total"), [("rate_limit", 0.01), ("uncertain", None)])
def test_an_error_does_not_make_answers_look_cheaper(figures_of, status, total):
    figures = figures_of([{"score": 1, "cost_usd": 0.01}, status])
    assert (figures.cost_per_item, figures.spend.total_usd) == (0.01, total)


def test_spend_is_split_and_a_cached_answer_adds_nothing(figures_of):
    extra = [
        make_record(FIRST, "a", phase="warmup", cost_usd=1, cost_source="estimated"),
        make_record(FIRST, "a", "broken_stream", final=False, cost_usd=2),
        make_record(FIRST, "a", phase="judge", cost_usd=4),
    ]
    results = [{"score": 1, "cost_usd": 8}, {"score": 1, "cost_usd": 16, "cached": True}]
    figures = figures_of(results, extra=extra)
    assert figures.spend.by_purpose == {"warmup": 1, "retry": 2, "judge": 4, "measured": 8}
    assert figures.spend.by_source == {"actual": 14, "estimated": 1}
    assert (figures.cost_per_item, figures.cached, figures.retries) == (13, 1, 1)


def test_a_replay_shows_what_it_once_cost_and_spends_nothing(summary_of):
    summary = summary_of({"a": answers([1], cost_usd=2)}, entries={"a": make_entry("a", "replay")})
    assert (summary.candidates["a"].spend.total_usd, summary.spend.total_usd) == (2, 0)


@pytest.mark.parametrize(
    ("timing", "in_flight", "seconds"),
    [("isolated", 1, 640), ("concurrent", 32, 40), ("concurrent", 2, 640)],
)
def test_a_pilot_projects_the_whole_run(summary_of, timing, in_flight, seconds):
    starts = (0, 1) if timing == "isolated" else (0, 0)
    length = 1 if timing == "isolated" else 2
    results = [{"score": 1, "started_at": at, "ended_at": at + length} for at in starts]
    run = make_run(
        {"a": answers(results, cost_usd=0.01, timing=timing)},
        entries={"a": make_entry("a", "endpoint")},
        sample=2,
        fast=timing == "concurrent",
    )
    run.manifest.population, run.manifest.candidates["a"].concurrency = 640, in_flight
    projection = summary_of(run).candidates["a"].projection
    assert (projection.tasks, projection.seconds, projection.cost_usd) == (640, seconds, 6.4)


def test_an_error_is_invalid_and_misses_every_field(figures_of):
    tasks = [*make_tasks(2, expected={"total": 1}, scoring=SCHEMA), make_task(2)]
    valid = {"json_valid": True, "schema_valid": True, "fields": {"total": [1, 1, 1]}}
    figures = figures_of([{"score": 1, "details": valid}, "timeout", 1], tasks=tasks)
    assert (figures.json_valid, figures.schema_valid, figures.rules_valid) == (0.5, 0.5, None)
    assert figures.field_f1 == {"total": pytest.approx(2 / 3)}


def test_consistency_is_about_answers_not_scores(figures_of):
    def said(*given):
        return [{"score": 0, "details": {"answer": answer}} for answer in given]

    same = said({"a": 1, "b": 2}, {"b": 2, "a": 1})
    assert figures_of([same, said("x", "y"), ["timeout"] * 2, [1, 1]]).consistency == 0.5
    assert figures_of([1, 1]).consistency is None


def test_a_generous_judge_lifts_neither_a_schema_failure_nor_the_score(figures_of):
    tasks = make_tasks(4, rubric="Be kind")
    gradings = [
        make_record(task, "a", grade, phase="judge", cost_usd=0.5)
        for task, grade in zip(tasks, [1, 1, "scoring_error"], strict=False)
    ]
    results = [0, {"score": 0, "details": {"disqualified": True}}, 0, "timeout"]
    figures = figures_of(results, tasks=tasks, extra=gradings, judge="kind")
    assert (figures.score, figures.judge.score, figures.judge.cost_usd) == (0, 0.25, 1.5)
    assert figures.judge.error_rate == pytest.approx(1 / 3)


def test_blank_shows_what_is_answered_without_seeing(figures_of):
    tasks = make_tasks(2, per_picture=1)
    extra = [
        make_record(task, "a", score, phase="perturbed", perturbation="blank")
        for task, score in zip(tasks, [1, 0], strict=True)
    ]
    figures = figures_of([1, 1], tasks=tasks, extra=extra, perturb=("blank",))
    assert (figures.score, figures.perturbations["blank"].loss) == (1, 0.5)
    assert figures.answered_blank == [tasks[0].key]
    assert "1 of 2 tasks" in figures.hints[0]


@pytest.mark.parametrize(
    ("results", "words"),
    [
        ([{"score": 0, "outcome": "truncated"}], "--vlm-max-tokens"),
        ([{"score": 0, "outcome": "misformatted"}], "the answer alone"),
        ([{"score": 1, "provider": name} for name in "AAB"], "A (2), B (1)"),
        (answers([0, 0], outcome="unparsed", details={"hint": "Ask."}), "2 responses. Ask."),
        (answers([0, 0], outcome="misformatted", details={"hint": "Ask."}), "the answer alone"),
        (answers([0, 0], details={"hint": "Set scale: 1000."}), "2 answers: Set scale: 1000."),
    ],
)
def test_hints(figures_of, results, words):
    (hint,) = figures_of(results).hints
    assert words in hint


def test_a_cause_is_given_once_whatever_its_request_ids(summary_of):
    def failed(*messages):
        return [{"status": "server_error", "error": message} for message in messages]

    a, b = failed("HTTP 500 in req_1a", "HTTP 503"), failed("HTTP 500 in req_2b", "HTTP 500 in 77")
    errors = summary_of({"a": a, "b": b}).errors
    assert [(cause.message, cause.count, cause.candidates) for cause in errors] == [
        ("HTTP 500 in req_1a", 3, ["a", "b"]),
        ("HTTP 503", 1, ["a"]),
    ]


def test_a_label_is_suspect_where_all_gave_the_same_wrong_answer(summary_of):
    seven = {"score": 0, "response": "7"}
    summary = summary_of({"a": [seven, seven, "timeout", 1], "b": [seven, 0, "timeout", 1]})
    assert [(each.task, each.answer) for each in summary.suspect_labels] == [(FIRST.key, "7")]
    assert summary_of({"a": [seven]}).suspect_labels == []


def test_a_description_score_is_said_to_measure_wording(summary_of):
    summary = summary_of({"a": [0.4]}, tasks=make_tasks(1, scoring={"type": "description"}))
    assert "wording" in summary.notes[0]


def test_a_review_is_hidden_until_it_is_finished_and_lifts_no_schema_failure(summary_of):
    broken = {"score": 0, "details": {"disqualified": True}}
    run = make_run({"a": [1, broken], "b": [0, 0.5]}, review=True)
    verdicts = (
        Verdict(task_file=FILE, task_id="t0", candidates=("a",), grade=0),
        Verdict(task_file=FILE, task_id="t0", candidates=("a",), grade=1),
        Verdict(task_file=FILE, task_id="t1", candidates=("a",), grade=1),
        Verdict(task_file=FILE, task_id="t0", candidates=("b", "a"), winner="a"),
        Verdict(task_file=FILE, task_id="t1", candidates=("a", "b"), winner="a"),
        Verdict(task_file=FILE, task_id="gone", candidates=("a",), grade=1),
    )
    run.review = Review(verdicts)
    held = summary_of(run)
    assert (held.review.verdicts, held.review.candidates, held.recommended) == (4, {}, None)
    assert "review" in held.verdict

    run.review = Review(verdicts, finished=True)
    done = summary_of(run)
    a = done.review.candidates["a"]
    assert (a.grade, a.graded, a.wins, a.losses, done.recommended) == (0.5, 2, 1, 1, "a")
    assert (done.review.scorer_agreement.rate, done.review.judge_agreement) == (0.5, None)


def test_a_formal_run():
    def problems(third=None, identity=True, warmup=1):
        timed = {"score": 1, "latency_ms": 5}
        entry = make_entry("a", identity={"version": "1"} if identity else None)
        extra = [make_record(FIRST, "a", phase="warmup")] * warmup
        results = {"a": [[timed, timed, *([timed] if third is None else third)]]}
        return formal_problems(make_run(results, None, {"a": entry}, extra, warmup=warmup))

    assert problems() == []
    faults = {
        "pinned": problems(identity=False),
        "warm-up": problems(warmup=0),
        "2 repetitions": problems(third=[]),
        "1 error": problems(third=["timeout"]),
        "isolation": problems(third=[{"score": 1, "timing": "reused"}]),
    }
    for words, (problem,) in faults.items():
        assert words in problem


def test_wording():
    assert [wording.dollars(usd) for usd in (0.5, 0.000123456, 1234.5)] == [
        "$0.50",
        "$0.000123",
        "$1,234.50",
    ]
    assert [wording.percent(share) for share in (1, 0.9999, 0.0001)] == ["100%", "99.9%", "<0.1%"]
    assert [wording.duration(ms) for ms in (999.6, 250, 180_000)] == ["1 s", "250 ms", "3 min"]


def test_a_task_sent_ahead_and_then_skipped_is_spend_and_nothing_else(summary_of):
    run = make_run({"a": [{"score": 1, "cost_usd": 1.0}, {"score": 0, "cost_usd": 2.0}]})
    late = make_record(run.tasks[f"{FILE}::t1"], "a", "timeout", final=False, cost_usd=4.0)
    run.records.append(late)
    run.manifest.unselected = {"a": [late.key]}
    summary = summary_of(run)
    figures = summary.candidates["a"]
    assert (summary.tasks, figures.score, figures.cost_per_item, figures.retries) == (1, 1, 1, 0)
    assert summary.spend.by_purpose == {"measured": 1, "skipped": 6}
    assert summary.notes == ["The figures leave out 1 skipped task."]


def test_errors_that_cost_a_moment_of_an_hourly_price_do_not_halve_the_cost(figures_of):
    refused = answers(["request_too_large"] * 50, cost_usd=1e-6)
    assert figures_of([*answers([1] * 50, cost_usd=0.01), *refused]).cost_per_item == 0.010001


@pytest.mark.parametrize("untimed", [{"timing": "reused"}, {"timing": "reused", "cached": True}])
def test_a_timeout_among_untimed_answers_is_no_sample(figures_of, untimed):
    hung = {"status": "timeout", "timing": "concurrent"}
    results = [*answers([1] * 9, latency_ms=5, **untimed), hung]
    assert figures_of(results).latency_ms.count == 0
    assert figures_of([hung]).latency_ms.timeouts == 1
    sample = make_record(FIRST, "a", "timeout", phase="time_sample", timing="isolated")
    assert figures_of(results, extra=[sample]).latency_ms.timeouts == 1


@pytest.mark.parametrize("last", ["timeout", {"score": 1, "latency_ms": 10}])
def test_retries_do_not_change_the_percentiles(figures_of, last):
    retried = [make_record(FIRST, "a", "timeout", final=False, timing="isolated")] * 2
    others = answers([1] * 39, latency_ms=10)
    without = figures_of(["timeout", *others]).latency_ms
    assert figures_of([last, *others], extra=retried).latency_ms == without


def test_a_task_asked_again_on_resuming_is_timed_afresh(figures_of):
    extra = [
        make_record(FIRST, "a", "timeout", attempt=1, final=False, timing="isolated"),
        make_record(FIRST, "a", "timeout", attempt=2, timing="isolated"),
        make_record(FIRST, "a", 1, attempt=3, latency_ms=700),
    ]
    assert figures_of([], tasks=[FIRST], extra=extra).latency_ms.p95 == 700


def test_an_ungraded_answer_is_unknown_and_fails_the_judges_gates(summary_of):
    def judged(*extra):
        gates = ("judge_score>=0", "judge_error_rate<=1")
        summary = summary_of({"a": [1, 1, "timeout"]}, **how, extra=extra, gates=gates)
        return summary.candidates["a"].judge, summary.gates

    how = {"judge": "kind", "rubric": "Be kind"}
    never, _ = judged()
    assert (never.score, never.score_ci, never.ungraded) == (None, None, 2)
    # The zero stands for an error that a resume has since replaced with an answer.
    outdated = make_record(make_task(1), "a", 0, phase="judge", attempt=0)
    partly, gates = judged(make_record(FIRST, "a", 1, phase="judge"), outdated)
    assert (partly.score, partly.ungraded) == (0.5, 1)
    assert all(gate.status == "failed" and "1 answer" in gate.message for gate in gates)

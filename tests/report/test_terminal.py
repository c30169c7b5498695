import io
import subprocess
import sys
import unicodedata

import pytest

from pytest_vlm.analysis.baseline import load_baseline
from pytest_vlm.records import Review, Verdict, write_run
from pytest_vlm.report import terminal_summary
from pytest_vlm.report.text import display_width
from tests.report.samples import awkward_run, extras_run, summarized
from tests.runs import FILE, answers, make_entry, make_run, make_tasks, varied_run


def lines_of(run, width=80):
    return [line for line, _ in terminal_summary(*summarized(run), width)]


def words_of(run):
    return " ".join(" ".join(lines_of(run)).split())


@pytest.mark.parametrize("width", [40, 80, 200])
@pytest.mark.parametrize("candidates", [1, 2, 8])
def test_fits_the_width_and_loses_no_score(candidates, width):
    run, summary = summarized(varied_run(candidates, 24, gates=("score>=0.7",)))
    lines = lines_of(run, width)
    assert max(map(len, lines)) <= width
    text = "\n".join(lines)
    assert text.isascii()
    for name, figures in summary.candidates.items():
        assert any(name in line and f"{figures.score:.3f}" in line for line in lines)
        assert all(f"{tag.score:.3f}" in text for tag in figures.by_tag.values())


def test_best_first_aligned_and_the_verdict_last():
    run = make_run({"weak": [1, 0, 0, 0], "strong": [1, 1, 1, 0]}, make_tasks(4, tags=("ocr",)))
    shown = terminal_summary(*summarized(run), 200)
    lines = [line for line, _ in shown]
    assert [line.split()[1:3] for line in lines[2:4]] == [["strong", "0.750"], ["weak", "0.250"]]
    assert len({len(line) for line in lines[1:4]}) == 1
    assert ["ocr", "4", "0.750", "0.250"] in [line.split() for line in lines]
    assert shown[-1][0].startswith("strong is recommended")
    assert shown[-1][1] == "green"


def test_long_names_that_differ_at_the_end_are_told_apart():
    names = [f"organisation/{'a-long-model-name-' * 4}{size}" for size in ("7b", "72b")]
    lines = lines_of(make_run({name: [1, 0] for name in names}, make_tasks(2, tags=("ocr",))))
    assert max(map(len, lines)) <= 80
    assert [line.split()[1].rpartition("-")[2] for line in lines[2:4]] == ["7b", "72b"]
    assert ["tag", "tasks", "#1", "#2"] in [line.split() for line in lines]


def test_an_error_cause_is_printed_once():
    failed = {"status": "auth_error", "error": "the key was refused"}
    text = words_of(make_run({"a": [failed] * 20, "b": [failed] * 20}))
    assert text.count("the key was refused") == 1
    assert "40 x auth_error" in text


def test_a_failed_gate_is_red():
    shown = terminal_summary(*summarized(make_run({"a": [1, 0]}, gates=("score>=0.9",))), 200)
    assert [style for line, style in shown if "score>=0.9[a]" in line] == ["red"]


def test_a_mock_is_labelled():
    run = make_run({"fake": [1]}, entries={"fake": make_entry("fake", "mock")})
    assert "fake is a mock" in words_of(run)


def test_unknown_cost_is_not_zero_and_an_estimate_is_marked():
    estimated = answers([1], cost_usd=0.5, cost_source="estimated")
    rows = [line.split() for line in lines_of(make_run({"a": estimated, "b": [1]}))]
    assert ["#1", "a", "~$0.50"] in rows
    assert ["#2", "b", "unknown"] in rows


def test_reused_work_shows_no_latency():
    text = words_of(make_run({"a": answers([1], latency_ms=123.0, timing="reused", cached=True)}))
    assert "123 ms" not in text
    assert "--vlm-time-sample" in text


def test_a_latency_says_its_kind_and_count_and_a_timeout_is_named():
    row = answers([1, 1, "timeout"], latency_ms=50.0, timing="concurrent")
    assert "Latency: p50 50 ms, p95 timeout, timings 3 concurrent." in words_of(
        make_run({"a": row})
    )


@pytest.mark.parametrize(
    "expected",
    [
        "actual $1.50, estimated $0.125",
        "measured $1.00",
        "warm-ups $0.125",
        "retries $0.50",
        "projected from this sample: tasks 400",
        "a changed Acme (3), Zenith (1)",
        "grades: grade 0.750",
        "a blank 1.000 0.250 +0.750",
        f"with the picture blanked: {FILE}::t0",
    ],
)
def test_shows_what_a_run_added(expected):
    assert expected in words_of(extras_run())


def test_verdicts_stay_hidden_until_the_review_is_finished():
    run = make_run({"a": [1], "b": [0]})
    verdicts = (Verdict(task_file=FILE, task_id="t0", candidates=("a",), grade=0.625),)
    run.review = Review(verdicts)
    assert "1 verdict so far" in words_of(run)
    assert "0.625" not in words_of(run)
    run.review = Review(verdicts, finished=True)
    assert "a 0.625 1" in words_of(run)


def test_a_regression_lists_the_lost_tasks(tmp_path):
    write_run(tmp_path / "before", make_run({"a": [1] * 20}))
    run = make_run({"a": [0] * 10 + [1] * 10})
    run.baseline = load_baseline(tmp_path / "before")
    assert "1.000 0.500 regressed -0.500" in words_of(run)
    assert f"Lost (10): {FILE}::t0, {FILE}::t1" in words_of(run)


def test_model_text_brings_no_control_characters():
    lines = lines_of(awkward_run()[0])
    assert not {c for line in lines for c in line if unicodedata.category(c) in ("Cc", "Cf")}
    assert max(map(display_width, lines)) <= 80


def test_every_line_can_be_written_to_a_narrow_console(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    text = "\n".join(lines_of(make_run({"modèle-日本": [1]})))
    assert r"modèle-\u65e5\u672c" in text
    text.encode("cp1252")


def test_a_run_with_no_results_is_still_summarized():
    run = make_run({"a": [1]})
    run.records.clear()
    assert "incomplete" in words_of(run)


def test_imports_nothing_heavy():
    script = (
        "import sys; from tests.runs import varied_run; from pytest_vlm import analysis, report;"
        "from pytest_vlm.core.hooks import hooks_from; run = varied_run(2, 8);"
        "report.terminal_summary(run, analysis.summarize(run, hooks_from()), 80);"
        "print(*{'rich', 'jinja2', 'numpy', 'matplotlib', 'markdown_it'} & set(sys.modules))"
    )
    root = __file__.rpartition("tests")[0]
    assert not subprocess.check_output([sys.executable, "-c", script], cwd=root).strip()


def test_a_hint_that_holds_for_several_candidates_is_printed_once():
    cut = {"score": 0.0, "outcome": "truncated"}
    text = words_of(make_run({"a": [cut, 1, 1], "b": [cut, cut, 1]}))
    assert text.count("--vlm-max-tokens") == 1
    assert "Likewise b." in text


def test_invented_fields_do_not_crowd_out_the_real_ones():
    fields = {f"invented{n}": [0, 1, 0] for n in range(50)} | {"total": [1, 1, 1]}
    text = words_of(make_run({"a": [{"score": 0.1, "details": {"fields": fields}}]}))
    assert "F1 by field: total 1.000." in text


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({"latency_ms": 5.0}, "Latency"),
        ({"cost_usd": 0.5}, "Cost"),
        ({"latency_ms": 5.0, "peak_memory_mib": 9.0, "cost_usd": 0.5}, "Latency, memory and cost"),
    ],
)
def test_a_heading_names_only_what_is_under_it(fields, title):
    assert title in lines_of(make_run({name: answers([1], **fields) for name in "ab"}))

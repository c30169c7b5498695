import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from pytest_vlm.core.errors import UsageError
from pytest_vlm.report import (
    EXPORTS,
    method_html,
    render_html,
    summary_table_html,
    write_report,
)
from pytest_vlm.report.assets import asset
from pytest_vlm.report.explorer import explorer_json
from tests.report.samples import (
    FORMULA,
    HOOKS,
    MATH,
    awkward_run,
    extras_run,
    stored,
    summarized,
)
from tests.runs import answers, make_entry, make_run, make_tasks, varied_run


def build(run, folder=None, hooks=HOOKS, **options):
    return write_report(*summarized(run, hooks), hooks, folder, **options)


def sheet(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def chart_texts(path):
    return [text.text for text in ElementTree.parse(path).findall(".//{*}text")]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "run"
    build(stored(varied_run(2, 16), folder))
    return folder


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    run, hooks = awkward_run()
    build(run, folder, hooks)
    return folder


def test_the_manifest_has_every_files_digest(built):
    files = json.loads((built / "build.json").read_bytes())["files"]
    assert set(EXPORTS) - set(files) == {"build.json", "charts/score-vs-memory.svg"}
    assert set(files) <= set(EXPORTS)
    for name, digest in files.items():
        assert hashlib.sha256((built / name).read_bytes()).hexdigest() == digest
    with Image.open(built / "comparison.png") as picture:
        assert picture.width > 1000


def test_the_same_bytes_in_another_place_process_and_matplotlib_style(built, tmp_path):
    copy = shutil.copytree(built, tmp_path / "elsewhere")
    for name in EXPORTS:
        (copy / name).unlink(missing_ok=True)
    (tmp_path / "matplotlibrc").write_text("font.family: serif\nsavefig.bbox: tight\n", "utf-8")
    environment = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"}
    command = [sys.executable, "-W", "error", "-m", "pytest_vlm.cli", "report", "elsewhere"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    assert (copy / "build.json").read_text("utf-8") == (built / "build.json").read_text("utf-8")


def test_the_sheets_hold_the_summarys_figures_and_every_attempt(built):
    summary = json.loads((built / "summary.json").read_bytes())
    for row in sheet(built / "candidates.csv"):
        figures = summary["candidates"][row["candidate"]]
        assert float(row["score"]) == figures["score"]
        assert [float(row["score_low"]), float(row["score_high"])] == figures["score_ci"]
        assert float(row["latency_p95_ms"]) == figures["latency_ms"]["p95"]
        assert float(row["score[ocr]"]) == figures["by_tag"]["ocr"]["score"]
        assert row["peak_memory_mib"] == ""
    records = map(json.loads, (built / "records.jsonl").read_bytes().splitlines())
    assert [(row["task_id"], row["response"]) for row in sheet(built / "attempts.csv")] == [
        (record["task_id"], record["response"] or "") for record in records
    ]


@pytest.mark.parametrize("name", ["candidates.csv", "attempts.csv"])
def test_no_cell_is_a_formula(awkward, name):
    rows = sheet(awkward / name)
    cells = [cell for row in rows for cell in (*row, *row.values())]
    assert f"'{FORMULA}" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


def test_charts_show_names_as_written(awkward):
    for path in (awkward / "charts").iterdir():
        tags = {element.tag.rpartition("}")[2] for element in ElementTree.parse(path).iter()}
        assert not tags & {"script", "img", "image", "a"}
    assert MATH in chart_texts(awkward / "charts" / "outcomes.svg")
    assert f">{MATH}</text>" in (awkward / "report.html").read_text("utf-8")


def test_a_chart_file_says_that_it_shows_a_mock(tmp_path):
    build(make_run({"fake": [1]}, entries={"fake": make_entry("fake", "mock")}), tmp_path)
    assert "fake is a mock" in " ".join(chart_texts(tmp_path / "charts" / "scores.svg"))


def test_unknown_cost_is_not_drawn_as_free(tmp_path):
    priced = {name: answers([1, 0], cost_usd=usd) for name, usd in (("a", 0.1), ("b", 0.0))}
    build(make_run(priced | {"unpriced": [1, 1]}), tmp_path)
    texts = " ".join(chart_texts(tmp_path / "charts" / "score-vs-cost.svg"))
    assert "unpriced" not in texts
    assert "as unknown: 1 candidate" in texts


def test_a_rebuild_removes_its_stale_charts_only(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "again")
    (folder / "charts" / "score-vs-memory.svg").touch()  # not listed in build.json
    build(make_run({"a": [1]}), folder)
    left = {path.name for path in (folder / "charts").iterdir()}
    assert left == {"score-vs-memory.svg", "scores.svg", "outcomes.svg"}


@pytest.mark.parametrize(
    "run",
    [
        make_run({"a": []}),
        make_run({"a": ["timeout"], "b": ["load_error"]}),
        make_run({"a": [None], "b": [None]}, make_tasks(1, scoring={}, expected=None)),
        make_run({name: answers([0], latency_ms=0.0, cost_usd=0.0) for name in "ab"}),
        extras_run(),
    ],
    ids=["no tasks", "all failed", "unscored", "all zero", "extras"],
)
def test_odd_runs_make_a_page(run):
    page = render_html(*summarized(run), HOOKS).partition("<body>")[2].partition("<script")[0]
    assert "<h1>" in page
    assert not re.search(r"None\s*<|\b(nan|inf)\b", page)


def test_pictures_are_embedded_once_or_not_at_all(tmp_path):
    run = stored(make_run({"a": [1] * 4}, make_tasks(4, per_picture=2)), tmp_path / "run")
    assert render_html(*summarized(run), HOOKS).count("data:image/jpeg") == 2
    assert "data:image" not in render_html(*summarized(run), HOOKS, media=False)
    private = make_run({"a": [1]}, make_tasks(1, per_picture=1), no_media=True)
    assert "data:image" not in render_html(*summarized(stored(private, tmp_path / "p")), HOOKS)


def test_long_answers_share_a_bounded_page():
    run = make_run({"a": answers([0] * 3000, response="x" * 20_000 + "the end")})
    data = explorer_json(*summarized(run), media=True)
    assert len(data) < 13_000_000
    assert data.count("the end") == 3000


def test_a_run_without_a_folder_needs_one():
    with pytest.raises(UsageError, match="no folder"):
        build(make_run({"a": [1]}))


def test_the_notebooks_table_is_an_inert_fragment():
    html = summary_table_html(*summarized(awkward_run()[0]))
    assert html.count("<tr>") == 5
    assert "&lt;/script&gt;" in html
    assert not [tag for tag in ("<script", "<style", "<img", "<html") if tag in html]


def test_the_docs_have_the_same_method():
    docs = Path(__file__).parents[2] / "docs" / "method.md"
    assert docs.read_text(encoding="utf-8") == asset("method.md")
    assert "<h3>Limits</h3>" in method_html()


def test_how_a_run_came_about_is_told(tmp_path):
    run = make_run({"a": [1]})
    run.manifest.notes = ["Left out 3 tasks."]
    for page in build(run, tmp_path)[:2]:
        assert "Left out 3 tasks." in page.read_text("utf-8")

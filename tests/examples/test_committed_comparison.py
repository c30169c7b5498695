"""reports/smolvlm2/: two real models on tasks/."""

import json
import re
from hashlib import sha256
from pathlib import Path

import pytest

from pytest_vlm.cli import main
from pytest_vlm.core.exchange import Reply
from pytest_vlm.records import integrity_problems, read_run
from tests.tasks.generator.folders import SCORERS, contents, load

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "reports" / "smolvlm2"


@pytest.fixture(scope="module")
def run():
    return read_run(FOLDER)


def rounded(text):
    return json.loads(text, parse_float=lambda number: round(float(number), 6))


def test_its_summary_and_report_follow_from_its_records(tmp_path, monkeypatch):
    """After a change to what they say: pytest-vlm report reports/smolvlm2"""
    monkeypatch.chdir(ROOT)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(FOLDER), f"--out={tmp_path}"])
    new, old = contents(tmp_path), contents(FOLDER)
    assert set(new) <= set(old)
    assert rounded(new["summary.json"]) == rounded(old["summary.json"])
    # Charts are left out, since their bytes follow matplotlib's version.
    assert new["report.md"] == old["report.md"]
    assert new["attempts.csv"] == old["attempts.csv"]
    assert f"Recommended: {rounded(new['summary.json'])['recommended']}<" in old["report.html"]


def test_it_is_a_whole_run_of_two_real_models_on_todays_tasks(run):
    assert integrity_problems(FOLDER) == []
    assert run.manifest.complete
    kinds = {name: entry.kind for name, entry in run.manifest.candidates.items()}
    assert kinds == {"smolvlm2-256m": "local", "smolvlm2": "local"}
    assert len(run.tasks) == sum(map(len, load(ROOT / "tasks").values()))
    for name, digest in (run.manifest.task_files | run.manifest.media).items():
        assert sha256((ROOT / name).read_bytes()).hexdigest() == digest.sha256, name


def test_todays_scorers_give_its_scores(run):
    for record in run.counted.values():
        if record.phase == "measure":
            reply = Reply(record.response, record.finish_reason, frame=record.frame)
            score = SCORERS.score(run.tasks[record.key], reply)
            assert (score.value, score.outcome) == (pytest.approx(record.score), record.outcome)


def test_the_manual_gives_its_scores():
    manual = (ROOT / "docs" / "benchmark.md").read_text(encoding="utf-8")
    figures = json.loads((FOLDER / "summary.json").read_bytes())["candidates"]
    both = [figures["smolvlm2-256m"], figures["smolvlm2"]]
    rows = re.findall(r"^\| (?:`(\w+)`|all) \|.*\| (\d+) \| (\S+) \| (\S+) \|$", manual, re.M)
    assert len(rows) > 11
    for tag, tasks, *scores in rows:
        parts = [model["by_tag"][tag] if tag else model for model in both]
        assert [int(tasks), *scores] == [parts[0]["tasks"], *(f"{p['score']:.2f}" for p in parts)]

"""A folder stored by an earlier version opens, whole. Never regenerate these samples."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from pytest_vlm.analysis import summarize
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.records import integrity_problems, read_run
from pytest_vlm.report import render_html

FORMAT_1 = Path(__file__).parent / "format-1"


def test_format_1():
    run = read_run(FORMAT_1)
    assert integrity_problems(FORMAT_1) == []
    assert run.manifest.complete
    phases = Counter(record.phase for record in run.records)
    assert phases == {"warmup": 2, "measure": 9, "perturbed": 4, "judge": 2}
    assert run.review.finished
    assert len(run.thumbnails(run.tasks["tasks.jsonl::colour"].media[0])) == 1

    summary = summarize(run, hooks_from())
    first = summary.candidates["first"]
    assert first.score == pytest.approx(1 / 3, abs=1e-4)
    assert (first.error_rate, first.judge.score) == (0.25, 0.8)
    assert not summary.regressions["first"].regressed
    assert "A red square." in render_html(run, summary, hooks_from())


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    (folder / "manifest.json").write_bytes(b'{"format": 99, "options": "anything"}')
    with pytest.raises(UsageError, match="upgrade pytest-vlm"):
        read_run(folder)

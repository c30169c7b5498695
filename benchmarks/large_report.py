"""How long a large run's report takes to build and to open, and the memory that it needs."""

import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.rows import Row, Timed, time_process
from pytest_vlm.records import write_run
from pytest_vlm.records.layout import THUMBNAILS, thumbnail_paths
from pytest_vlm.running.thumbnails import MOST_OF_MISSES
from tests.browser import find_chromium, launched
from tests.runs import varied_run


def write_synthetic_run(folder: Path, candidates: int, tasks: int) -> None:
    run = varied_run(candidates, tasks)
    write_run(folder, run)
    (folder / THUMBNAILS).mkdir(exist_ok=True)
    noise = Image.frombytes("RGB", (120, 90), os.urandom(120 * 90 * 3)).resize((480, 360))
    noise.save(folder.parent / "noise.jpg")
    pictures = list(dict.fromkeys(media for task in run.tasks.values() for media in task.media))
    for media in pictures[:MOST_OF_MISSES]:
        shutil.copy(folder.parent / "noise.jpg", next(thumbnail_paths(folder, media)))


def build(scratch: str, candidates: int, tasks: int) -> Timed:
    with multiprocessing.Pool(1) as apart:  # so that its memory is given back
        apart.apply(write_synthetic_run, (Path(scratch) / "run", candidates, tasks))
    return time_process([sys.executable, "-m", "pytest_vlm.cli", "report", "run"], Path(scratch))


def seconds_to_open(report: Path) -> float:
    with launched() as browser:
        page = browser.new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.locator(".task").first.wait_for()
        return time.perf_counter() - started


def opening() -> Iterator[Row]:
    for candidates in (2, 8):
        work = f"Open report.html: 10,000 tasks, {candidates} candidates, all the pictures it takes"
        if not find_chromium():
            yield Row(work, "under 2 s", "no Chromium on PATH", None)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            build(scratch, candidates, 10_000)
            report = Path(scratch) / "run" / "report.html"
            seconds, size = seconds_to_open(report), report.stat().st_size / 1e6
        yield Row(work, "under 2 s", f"{seconds:.2f} s ({size:.0f} MB)", seconds < 2)


def building() -> Iterator[Row]:
    for tasks in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as scratch:
            timed = build(scratch, 2, tasks)
        yield Row(
            f"`pytest-vlm report`: {tasks:,} tasks, 2 candidates",
            "under 1.5 GiB",
            f"{timed.seconds:.1f} s, {timed.peak_mb:.0f} MB",
            timed.peak_mb * 1e6 < 1.5 * 2**30,
        )


ROWS = {"report-open": opening, "report-build": building}

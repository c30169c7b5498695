"""How long a large run's report takes to build and to open, and the memory that it needs.

python -m benchmarks.large_report --tasks 10000 --candidates 2
"""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image

from pytest_vlm.records import write_run
from pytest_vlm.records.layout import THUMBNAILS, thumbnail_paths
from pytest_vlm.running.thumbnails import MOST_OF_MISSES
from tests.browser import launched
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


def time_build(folder: Path) -> None:
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "pytest_vlm.cli", "report", str(folder)]
    with Path(os.devnull).open("wb") as nowhere:
        build = psutil.Popen(command, stdout=nowhere)
        while build.poll() is None:
            peak, cpu = max(peak, build.memory_info().rss), sum(build.cpu_times()[:2])
            time.sleep(0.02)
    seconds = time.perf_counter() - started
    print(f"build: {seconds:.1f} s ({cpu:.1f} s of CPU), peak {peak / 2**20:.0f} MiB")


def time_opening(report: Path) -> None:
    with launched() as browser:
        page = browser.new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.locator(".task").first.wait_for()
        opened = time.perf_counter()
        page.get_by_label("Search").fill("seven")
        searched = time.perf_counter()
    size = report.stat().st_size / 1e6
    print(f"open: {opened - started:.2f} s, first search: {searched - opened:.2f} s, {size:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--candidates", type=int, default=2)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "run"
        with multiprocessing.Pool(1) as apart:
            apart.apply(write_synthetic_run, (folder, asked.candidates, asked.tasks))
        time_build(folder)
        time_opening(folder / "report.html")


if __name__ == "__main__":
    main()

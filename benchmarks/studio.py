"""How long Studio takes to show its first page, and to open a large run."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.large_report import write_synthetic_run
from benchmarks.rows import Row
from tests.browser import find_chromium, launched
from tests.studio.harness import Studio

FIRST_PAGE = "Studio: from the command to the first page, drawn"
LARGE = "Studio, 10,000 tasks and 2 candidates"


def waits() -> Iterator[Row]:
    if not find_chromium():
        yield Row(FIRST_PAGE, "under 2 s", "no Chromium on PATH", None)
        return
    with tempfile.TemporaryDirectory() as scratch, launched() as browser:
        studio = Studio(Path(scratch) / "project", "mock")
        for name in ("older", "newest"):  # the list builds the newest one's report ahead
            write_synthetic_run(studio.runs / name, 2, 10_000)
        page = browser.new_page()
        started = time.perf_counter()
        studio.start()
        try:
            page.goto(studio.url)
            page.get_by_label("Question").wait_for()
            waited = {FIRST_PAGE: time.perf_counter() - started}

            for name in ("newest", "older"):
                page.get_by_role("link", name="Runs").first.click()
                time.sleep(2)  # as long as it takes a person to find the run
                started = time.perf_counter()
                page.get_by_role("link", name=name).click()
                page.get_by_role("link", name="Review blind").wait_for()
                opened = time.perf_counter() - started
                page.frame_locator("iframe").locator(".task").first.wait_for()
                waited[f"{LARGE}: the {name} run's whole report"] = time.perf_counter() - started
            waited[f"{LARGE}: the run's page"] = opened
        finally:
            studio.stop()
    for work, seconds in waited.items():
        yield Row(work, "under 2 s", f"{seconds:.2f} s", seconds < 2)


ROWS = {"studio": waits}

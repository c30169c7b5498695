"""What the plugin adds: unused, to a timing, to a large run, and under xdist."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.rows import PYTEST, Row, Timed, time_process
from pytest_vlm.records import read_run

ONLY_NAMED_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

KNOWN_DELAYS = """
import time
from asyncio import to_thread
from pytest_vlm import Backend, Reply

def spin(until):
    while time.perf_counter() < until:
        time.sleep(0)

class Known(Backend):
    async def generate(self, request, watch):
        return await to_thread(self.work, watch, time.perf_counter())

    def work(self, watch, started):
        spin(started + 0.05)
        watch.text("yes")
        spin(started + 0.12)
        return Reply("yes")

def pytest_vlm_backend(candidate, context):
    return Known(candidate, context)
"""


@contextmanager
def project() -> Iterator[Path]:
    with TemporaryDirectory() as name:
        (Path(name) / "pytest.ini").touch()
        yield Path(name)


def write_lines(path: Path, lines) -> None:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


def write_replayed(folder: Path, count: int) -> list[str]:
    """Tasks with answers, of which a fifth are wrong. Returns pytest's arguments."""
    tasks = (
        {
            "id": f"t{n}",
            "prompt": f"What is the total of page {n}?",
            "expected": n,
            "tags": [f"g{n % 8}"],
        }
        for n in range(count)
    )
    answers = (
        {"task_id": f"t{n}", "response": f"It is {n + (n % 5 == 0)}.", "latency_ms": 100 + n % 90}
        for n in range(count)
    )
    write_lines(folder / "tasks.jsonl", tasks)
    write_lines(folder / "answers.jsonl", answers)
    return ["tasks.jsonl", "--vlm-backend=replay:answers.jsonl"]


def time_pytest(folder: Path, *arguments: str) -> Timed:
    return time_process([*PYTEST, "-p", "vlm", *arguments], folder, ONLY_NAMED_PLUGINS)


def unused():
    with project() as folder:
        (folder / "test_one.py").write_text("def test_one(): assert True\n", encoding="utf-8")
        added = [
            time_pytest(folder).seconds - time_process(PYTEST, folder, ONLY_NAMED_PLUGINS).seconds
            for _ in range(41)
        ]
    ms = median(added) * 1000
    yield Row("A suite that doesn't use the plugin", "under 20 ms added", f"{ms:.0f} ms", ms < 20)


def known_delays():
    with project() as folder:
        (folder / "conftest.py").write_text(KNOWN_DELAYS, encoding="utf-8")
        write_lines(folder / "tasks.jsonl", ({"prompt": f"q{n}"} for n in range(50)))
        time_pytest(folder, "tasks.jsonl", "--vlm-backend=known", "--vlm-out=run")
        records = read_run(folder / "run").records
    worst = max(max(abs(each.ttft_ms - 50), abs(each.latency_ms - 120)) for each in records)
    work = "TTFT and latency of a backend with known delays, 50 tasks"
    yield Row(work, "within 5 ms", f"{worst:.1f} ms off at worst", worst < 5)


def scale():
    def replay(count: int) -> Timed:
        with project() as folder:
            timed = time_pytest(folder, *write_replayed(folder, count), "--vlm-report")
        assert re.search(rf"{count * 4 // 5} passed, {count // 5} missed", timed.output)
        return timed

    small, large = replay(10_000), replay(100_000)
    ratio, gib = large.seconds / small.seconds, large.peak_mb * 1e6 / 2**30
    yield Row(
        "100,000 replayed tasks, with the report",
        "at most 12 times the time of 10,000; under 1.5 GiB",
        f"{ratio:.1f} times ({large.seconds:.0f} s, {small.seconds:.1f} s); {gib:.2f} GiB",
        ratio <= 12 and gib < 1.5,
    )


def workers():
    with project() as folder:
        pipeline = "def answer(request): return str(sum(n * n for n in range(8_000_000)))\n"
        (folder / "busy.py").write_text(pipeline, encoding="utf-8")
        write_lines(folder / "tasks.jsonl", ({"prompt": f"q{n}"} for n in range(120)))
        arguments = ["-p", "xdist", "tasks.jsonl", "--vlm-backend=python:busy:answer"]
        one, two = (time_pytest(folder, *arguments, f"-n{n}").seconds for n in (0, 2))
    yield Row(
        "A Python pipeline bound by its CPU, 120 tasks, `-n 2`",
        "1.8 times as fast",
        f"{one / two:.2f} times ({two:.1f} s, {one:.1f} s)",
        one / two >= 1.8,
    )


ROWS = {
    "plugin-unused": unused,
    "plugin-truth": known_delays,
    "plugin-scale": scale,
    "plugin-xdist": workers,
}

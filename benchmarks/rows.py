"""What a benchmark reports, and how a whole process is timed."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PYTEST = (sys.executable, "-m", "pytest")


@dataclass(frozen=True)
class Row:
    """One line of the table. Modules expose `ROWS`: {name: function that yields Rows}."""

    work: str
    target: str
    measured: str
    met: bool | None
    """None where there is no target, or this machine can't run it."""


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    output: str


def time_process(
    command: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str] | None = None,
    exit_codes: Sequence[int] = (0,),
) -> Timed:
    """Wall time from start to exit, and the highest resident memory seen every 50 ms."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        with ThreadPoolExecutor(1) as pool:
            exited = pool.submit(lambda: (process.wait(), time.perf_counter()))
            while not wait([exited], 0.05).done:
                with suppress(psutil.Error):
                    peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        code, ended = exited.result()
        log.seek(0)
        output = log.read()
    if code not in exit_codes:
        raise RuntimeError(f"{command} exited with {code}:\n{output[-3000:]}")
    return Timed(ended - started, peak / 1e6, output)

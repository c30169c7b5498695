"""Recorded latencies in pytest-benchmark's table and files. Only this file knows its insides."""

from collections.abc import Mapping
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import pytest

from pytest_vlm.records import Run
from pytest_vlm.running import Job

_ASKING = ("json", "save", "autosave", "compare", "only", "enable", "histogram")


def feed_pytest_benchmark(config: pytest.Config, run: Run, jobs: Mapping[str, Job]) -> None:
    session = getattr(config, "_benchmarksession", None)
    if not session or not any(config.getoption(f"benchmark_{name}") for name in _ASKING):
        return
    stats: Any = import_module("pytest_benchmark.stats")

    seconds: dict[tuple[str, str], list[float]] = {}
    for record in run.counted.values():
        timed = record.phase in ("measure", "time_sample") and record.timing == "isolated"
        if timed and record.status == "ok" and record.latency_ms is not None:
            seconds.setdefault((record.key, record.candidate), []).append(record.latency_ms / 1000)
    for node_id, job in jobs.items():
        if job.key in seconds:
            fixture = SimpleNamespace(
                name=node_id.partition("::")[2],
                fullname=node_id,
                group=job.candidate,
                param=job.candidate,
                params={"candidate": job.candidate},
                extra_info={},
                cprofile_stats=None,
                has_error=False,
            )
            benchmark = stats.Metadata(fixture, iterations=1, options={})
            for duration in seconds[job.key]:
                benchmark.update(duration)
            session.benchmarks.append(benchmark)

"""The hooks through which pytest-vlm is extended. What it ships comes in by the same ones.

Define them as plain functions in conftest.py, in a module named by the `plugins` setting, or in
a package with a `pytest_vlm` entry point.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from pytest_vlm.analysis import Summary
    from pytest_vlm.backends.base import Backend, Context
    from pytest_vlm.core.candidate import Candidate
    from pytest_vlm.core.exchange import Reply, Request
    from pytest_vlm.core.record import Record, Score
    from pytest_vlm.core.task import Task
    from pytest_vlm.records import Run
    from pytest_vlm.report import Section
    from pytest_vlm.scoring import Scorer

hookspec = pluggy.HookspecMarker("pytest")


@hookspec(firstresult=True)
def pytest_vlm_backend(candidate: Candidate, context: Context) -> Backend | None:
    """Return the backend for `candidate.backend`, or None if the value isn't yours."""


@hookspec
def pytest_vlm_scorers() -> Mapping[str, Scorer | Callable[[Task, Reply], Score | float]] | None:
    """Return scorers by their `scoring.type`. Yours win over the shipped ones."""


@hookspec
def pytest_vlm_metrics() -> Mapping[str, Callable[[Sequence[Record]], float | None]] | None:
    """Return metrics by name, for summaries and gates.

    Each is given the records that make one candidate's score, and returns None for no data.
    """


@hookspec
def pytest_vlm_report_sections(run: Run, summary: Summary) -> Sequence[Section] | None:
    """Return sections to add to report.html and report.md."""


@hookspec
def pytest_vlm_attempt_start(candidate: Candidate, request: Request) -> None:
    """Called before each attempt, outside its timing."""


@hookspec
def pytest_vlm_record(record: Record) -> None:
    """Called as each attempt ends, in the process that writes records.jsonl."""

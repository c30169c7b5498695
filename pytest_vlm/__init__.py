"""Benchmark vision-language models on your own images, as pytest tests.

pytest imports this package in every test suite, so its names are loaded when first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from pytest_vlm.api import Comparison, Results, compare, run
    from pytest_vlm.backends.base import Backend, Context
    from pytest_vlm.core.candidate import Candidate
    from pytest_vlm.core.errors import Failure, TaskError, UsageError, VlmError
    from pytest_vlm.core.exchange import Reply, Request, Stopwatch
    from pytest_vlm.core.record import Record, Score
    from pytest_vlm.core.task import Task
    from pytest_vlm.records import Run, read_run
    from pytest_vlm.report import Section
    from pytest_vlm.scoring import Scorer

_HOMES = {
    "api": ("Comparison", "Results", "compare", "run"),
    "backends.base": ("Backend", "Context"),
    "core.candidate": ("Candidate",),
    "core.errors": ("Failure", "TaskError", "UsageError", "VlmError"),
    "core.exchange": ("Reply", "Request", "Stopwatch"),
    "core.record": ("Record", "Score"),
    "core.task": ("Task",),
    "records": ("Run", "read_run"),
    "report": ("Section",),
    "scoring": ("Scorer",),
}

__all__ = [
    "Backend",
    "Candidate",
    "Comparison",
    "Context",
    "Failure",
    "Record",
    "Reply",
    "Request",
    "Results",
    "Run",
    "Score",
    "Scorer",
    "Section",
    "Stopwatch",
    "Task",
    "TaskError",
    "UsageError",
    "VlmError",
    "compare",
    "read_run",
    "run",
]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""A task line as a test."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from pytest_vlm.core.task import Task
from pytest_vlm.plugin.front import Front
from pytest_vlm.running import Job

# Markers that make pytest or a common plugin act. As tags they only select.
_ACTING = {
    *("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings"),
    *("timeout", "benchmark", "asyncio", "anyio", "flaky", "xdist_group", "no_cover"),
}


class TaskFileCollector(pytest.File):
    def __init__(self, *, tasks: Sequence[Task], candidates: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._tasks, self._candidates = tasks, candidates

    def collect(self) -> Iterator[pytest.Item]:
        fixtures = None  # the same for every item of a file, and slow to work out
        for task in self._tasks:
            for candidate in self._candidates:
                name = f"{task.id}[{candidate}]"
                item = TaskItem.from_parent(
                    self,
                    name=name if name.isprintable() else ascii(name)[1:-1],
                    job=Job(task, candidate),
                    callobj=_task,
                    fixtureinfo=fixtures,
                )
                fixtures = item._fixtureinfo
                yield item


def _task(vlm_models: Front) -> None:
    """Declares the fixtures of every task item."""


class TaskItem(pytest.Function):
    """A Function, so that the project's autouse fixtures hold for tasks too."""

    def __init__(self, *, job: Job, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.job = job
        if structured := getattr(self, "_id", None):
            # From pytest 9.2, --lf knows an id only if its [candidate] is parsed as a parameter.
            self._id = structured.parse(self.nodeid)
        for tag in job.task.tags:
            self.own_markers.append(_tag_mark(tag))
            if tag not in _ACTING:
                self.keywords[tag] = _tag_mark(tag)

    def runtest(self) -> None:
        front = self.funcargs["vlm_models"]
        assert isinstance(front, Front)
        front.run(self.job, self)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.job.task.line - 1, self.name


def drop_acting_marks(item: TaskItem) -> None:
    """Call it once `-m` has selected."""
    ours = [_tag_mark(tag) for tag in item.job.task.tags if tag in _ACTING]
    item.own_markers[:] = [
        mark
        for mark in item.own_markers
        if not any(mark is tag for tag in ours)
        # pytest-benchmark would skip tasks, not knowing that they are timed.
        and "--benchmark-only" not in str(mark.kwargs.get("reason"))
    ]


@cache
def _tag_mark(tag: str) -> pytest.Mark:
    # `pytest.mark` refuses some names that are fine as tags, such as those that begin with "_".
    return pytest.Mark(tag, (), {}, _ispytest=True)

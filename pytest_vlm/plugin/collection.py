"""Which items there are, and in what order they run."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_vlm.core.errors import TaskError, suggest
from pytest_vlm.plugin.items import TaskFileCollector, TaskItem, drop_acting_marks
from pytest_vlm.running import Job, Plan, Project, Setup, make_plan
from pytest_vlm.running.plan import stages
from pytest_vlm.tasks import TaskFile, find_task_files

# In a folder only the first counts. The others are taken where they are named.
_TASK_FILE_ENDINGS = (".jsonl", ".ndjson", ".json", ".jsonl.txt")
_IMPORTED_ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".zip")


def chosen_task_files(config: pytest.Config, project: Project) -> list[Path]:
    """Those under the paths on the command line, or else under `task_paths`."""
    here = config.invocation_params.dir
    named = [here / argument.partition("::")[0] for argument in config.args]
    paths = named
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        paths = [path for path in project.task_paths if path.exists()]
        config.args += [str(p) for p in paths if not any(map(p.is_relative_to, named))]
    return [file for path in paths for file in _task_files_under(path, config)]


def _task_files_under(path: Path, config: pytest.Config) -> Iterator[Path]:
    if path.is_file() and path.name.lower().endswith(_IMPORTED_ENDINGS):
        given = os.path.relpath(path)
        raise pytest.UsageError(
            f"{given} is no task file: make one with `pytest-vlm import {given}`"
        )
    if path.is_dir() or (path.is_file() and path.name.lower().endswith(_TASK_FILE_ENDINGS)):
        for file in find_task_files([path]):
            steps = [step for step in (file, *file.parents) if path in step.parents]
            ignored = config.hook.pytest_ignore_collect
            if not any(ignored(collection_path=step, config=config) for step in steps):
                yield file


class BadTasks:
    """Stands in for collection when a task file is bad."""

    def __init__(self, error: TaskError) -> None:
        self._error = error

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        report = pytest.CollectReport("tasks", "failed", str(self._error), [])
        session.config.option.continue_on_collection_errors = False
        session.config.hook.pytest_collectreport(report=report)
        return True


class Collection:
    def __init__(self, setup: Setup, files: Sequence[TaskFile]) -> None:
        self.setup, self.files = setup, files
        self.plan = Plan()
        self._by_path = {file.path.resolve(): file for file in files}
        self._tags = {tag for file in files for task in file.tasks for tag in task.tags}
        self._found_fixture = False

    def pytest_configure(self, config: pytest.Config) -> None:
        known = {re.split(r"[:(]", line)[0].strip() for line in config.getini("markers")}
        for tag in sorted(self._tags - known):
            config.addinivalue_line("markers", f"{tag}: a tag of pytest-vlm's tasks")

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if not file_path.name.lower().endswith(_TASK_FILE_ENDINGS):
            return None
        if file := self._by_path.get(file_path.resolve()):
            return TaskFileCollector.from_parent(
                parent, path=file_path, tasks=file.tasks, candidates=list(self.setup.backends)
            )
        return None

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "vlm" in metafunc.fixturenames:
            self._found_fixture = True
            metafunc.parametrize("vlm", list(self.setup.backends), indirect=True)

    @pytest.hookimpl(trylast=True)  # after -k and -m
    def pytest_collection_modifyitems(
        self, session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if not (self._found_fixture or session.testsfailed or any(f.tasks for f in self.files)):
            self._refuse_emptiness(config)
        task_items = {item.job.key: item for item in items if isinstance(item, TaskItem)}
        for item in task_items.values():
            drop_acting_marks(item)
        self.plan = make_plan(
            self._in_file_order(task_items), self.setup.backends, self.setup.options
        )
        planned: list[pytest.Item] = [task_items.pop(job.key) for job in self.plan.jobs]
        others = [item for item in items if not isinstance(item, TaskItem)]
        left_out: list[pytest.Item] = list(task_items.values())
        if (shard := self.setup.options.shard) and shard[0] > 1:  # the first shard runs these
            left_out += filter(_candidate_of, others)
            others = [item for item in others if not _candidate_of(item)]
        if left_out:
            config.hook.pytest_deselected(items=left_out)
        stage = stages(self.setup.backends)
        items[:] = sorted([*planned, *others], key=lambda item: stage.get(_candidate_of(item), -1))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """--lf and other plugins may have taken more items out since."""
        jobs = [item.job for item in session.items if isinstance(item, TaskItem)]
        others = (item for item in session.items if not isinstance(item, TaskItem))
        python_tests = [item.nodeid for item in others if _candidate_of(item)]
        self.plan = replace(self.plan, jobs=jobs, python_tests=python_tests)

    def pytest_report_collectionfinish(self, config: pytest.Config) -> list[str]:
        if self.plan.jobs or not self._tags:
            return []
        words = set(re.findall(r"\w+", config.option.markexpr)) - {"and", "or", "not"}
        unknown = sorted(words - self._tags)
        return [f"no task has the tag '{word}': {suggest(word, self._tags)}" for word in unknown]

    def _in_file_order(self, items: Mapping[tuple[str, str], TaskItem]) -> list[Job]:
        """Whatever shuffled the items, the same tasks make the same plan."""
        jobs = (
            Job(t, name) for file in self.files for t in file.tasks for name in self.setup.backends
        )
        return [job for job in jobs if job.key in items]

    def _refuse_emptiness(self, config: pytest.Config) -> None:
        named = config.args_source == pytest.Config.ArgsSource.ARGS
        where = ", ".join(config.args if named else self.setup.project.config.task_paths)
        if not named or all(Path(argument.partition("::")[0]).exists() for argument in config.args):
            raise pytest.UsageError(
                f"found no task in {where}, and no test that uses the `vlm` fixture: "
                "name a folder with .jsonl task files, or start one with `pytest-vlm init`"
            )


def _candidate_of(item: pytest.Item) -> str:
    """Empty for a test that uses no model."""
    if isinstance(item, TaskItem):
        return item.job.candidate
    callspec = getattr(item, "callspec", None)
    return str(callspec.params.get("vlm", "")) if callspec else ""

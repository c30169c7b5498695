"""Runs from Python, on the same engine as pytest's. They work in a notebook too."""

import gc
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_vlm.analysis import CandidateSummary
from pytest_vlm.core.errors import TaskError, UsageError
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Task
from pytest_vlm.report import summary_table_html, terminal_summary, write_report
from pytest_vlm.running import (
    Destination,
    Finished,
    Job,
    Lookahead,
    Project,
    Session,
    Setup,
    Stopped,
    make_plan,
)
from pytest_vlm.running.project import CandidateValue
from pytest_vlm.tasks import TaskFile, parse_task

PathLike = str | os.PathLike[str]
TaskValue = PathLike | Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Results(Finished):
    """`run` holds the records, `summary` the figures, and `path` is the run folder."""

    files: tuple[Path, ...] = ()
    """The report's, if one was asked for."""

    @property
    def records(self) -> list[Record]:
        """Those that make the scores."""
        return [record for record in self.run.counted.values() if record.phase == "measure"]

    def __repr__(self) -> str:
        return "\n".join(line for line, _ in terminal_summary(self.run, self.summary, 100))

    def _repr_html_(self) -> str:
        return summary_table_html(self.run, self.summary)


class Comparison(Results):
    @property
    def metrics(self) -> dict[str, CandidateSummary]:
        return self.summary.candidates

    @property
    def winner(self) -> str | None:
        return self.summary.recommended

    @property
    def charts(self) -> list[Path]:
        return [file for file in self.files if file.suffix in (".svg", ".png")]


def run(
    tasks: TaskValue | Sequence[TaskValue] = (),
    candidates: CandidateValue | Sequence[CandidateValue] = (),
    *,
    report: bool = False,
    config: PathLike | None = None,
    **options: Any,
) -> Results:
    """Ask each candidate each task, and write a run folder.

    `tasks` are task files, folders, or lines as dicts (default: `task_paths`). `candidates` are
    `--vlm-backend` values or dicts of settings. `options` are the `--vlm-` options, such as
    `fast=True`, `gates=["score>=0.8"]` or `out="reports/today"`. Bad input raises a VlmError.
    """
    return _run(Project.open(Path(config) if config else None), tasks, candidates, report, options)


def _run(
    project: Project,
    tasks: TaskValue | Sequence[TaskValue],
    candidates: CandidateValue | Sequence[CandidateValue],
    report: bool,
    options: dict[str, Any],
) -> Results:
    if not candidates:
        raise UsageError('no candidate was given: add one, such as candidates=["smolvlm2"]')
    destination = Destination.taken_from(options)
    cache_folder = project.root / ".pytest_cache" / "d" / "pytest-vlm"
    setup = Setup.make(project, _listed(candidates), options, _say, cache_folder)
    files, chosen = _load(project, _listed(tasks))
    session = Session(setup, files, destination, chosen)
    jobs = [Job(task, name) for task in chosen for name in setup.backends]
    plan = make_plan(jobs, setup.backends, setup.options)
    session.begin(plan)
    try:
        lookahead = Lookahead(session.engine, plan.jobs)
        with suppress(Stopped):
            for job in plan.jobs:
                lookahead.start(job).result()
        session.conclude()
    except BaseException:
        session.end("it was interrupted", interrupted=True)
        _say(f"To go on, repeat the call with out={str(session.path)!r}, resume=True")
        raise
    finally:
        gc.unfreeze()  # the engine froze it, and this process lives on
    ended = session.end()
    media = not setup.options.no_media
    written = write_report(ended.run, ended.summary, project.hooks, media=media) if report else []
    return Results(ended.run, ended.summary, ended.path, tuple(written))


def compare(
    media: PathLike | Sequence[PathLike],
    focus: str | None = None,
    candidates: CandidateValue | Sequence[CandidateValue] = (),
    *,
    report: bool = True,
    config: PathLike | None = None,
    **options: Any,
) -> Comparison:
    """Have each candidate describe each picture or clip, and score the wording by `description`.

    That says how detailed and sure an answer sounds, not whether it is true.
    """
    prompt = "Describe what you see in detail." + (f" Focus on: {focus}." if focus else "")
    scoring = {"type": "description", **({"focus": focus} if focus else {})}
    tasks = [
        {"id": f"media-{number}", "prompt": prompt, "media": os.fspath(each), "scoring": scoring}
        for number, each in enumerate(_listed(media), 1)
    ]
    if not tasks:
        raise UsageError("no media was given: add paths or URLs")
    project = Project.open(Path(config) if config else None)
    project.config = replace(project.config, gates=())  # they are about the project's own tasks
    results = _run(project, tasks, candidates, report, options)
    return Comparison(results.run, results.summary, results.path, results.files)


def _load(project: Project, values: Sequence[TaskValue]) -> tuple[list[TaskFile], list[Task]]:
    paths = [Path(value) for value in values if not isinstance(value, Mapping)]
    files = project.tasks(paths) if paths or not values else []
    lines: dict[str, Task] = {}
    problems: list[str] = []
    for place, value in enumerate(values):
        try:
            if isinstance(value, Mapping):
                task = parse_task(value, Path.cwd(), project.root, project.scorers, "inline")
                if lines.setdefault(task.id, task) is not task:
                    raise TaskError(f"an earlier task has the id '{task.id}': give each its own")
        except TaskError as error:
            problems += (f"tasks[{place}]: {problem}" for problem in error.problems)
    if problems:
        raise TaskError(*problems)
    if not (tasks := [*(task for file in files for task in file.tasks), *lines.values()]):
        raise UsageError("found no task: name a task file or its folder, or give lines as dicts")
    return files, tasks


def _listed(value: Any) -> list[Any]:
    single = isinstance(value, str | os.PathLike | Mapping) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

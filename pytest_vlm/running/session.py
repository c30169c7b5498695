"""A run from its folder's opening to its summary."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter
from typing import Any

from pytest_vlm.analysis import check_gates, load_baseline, summarize
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.core.task import Task
from pytest_vlm.media import MediaStore
from pytest_vlm.records import (
    Manifest,
    Run,
    RunWriter,
    find_runs,
    new_run_folder,
    planned_slots,
    read_run,
    write_summary,
)
from pytest_vlm.records.writer import never_started
from pytest_vlm.running.engine import Engine, digest_media
from pytest_vlm.running.environment import code_digests, describe_environment, project_code
from pytest_vlm.running.judge import judge_questions
from pytest_vlm.running.lane import concurrency_of, entry_of
from pytest_vlm.running.ledger import JUDGE, Ledger, Stopped, Ticket
from pytest_vlm.running.plan import Job, Plan
from pytest_vlm.running.resume import continue_run, is_scripted, lost_record, uncertain_records
from pytest_vlm.running.setup import Setup
from pytest_vlm.running.thumbnails import keep_thumbnails
from pytest_vlm.running.verdict import Finished
from pytest_vlm.tasks import TaskFile

_PATIENCE_WHEN_INTERRUPTED = 5.0
"""Seconds for which paid answers in flight are waited for."""


@dataclass(frozen=True)
class Destination:
    out: Path | None = None
    resume: bool = False
    overwrite: bool = False
    retry_errors: bool = False
    baseline: Path | None = None

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> "Destination":
        """Removes its options from `given`."""
        own = {each.name: given.pop(each.name, None) for each in fields(cls)}
        paths: dict[str, Any] = {
            name: Path(os.path.expanduser(own[name])) for name in ("out", "baseline") if own[name]
        }
        if "out" in paths:
            paths["out"] = paths["out"].absolute()  # a test may change the working directory
        return cls(**{name: paths.get(name, value) for name, value in own.items() if value})

    def __post_init__(self) -> None:
        if self.resume and self.overwrite:
            raise UsageError(
                "--vlm-resume continues a run and --vlm-overwrite replaces it: drop one"
            )
        if self.retry_errors and not self.resume:
            raise UsageError(
                "--vlm-retry-errors asks a stored run's errors again: add --vlm-resume"
            )


class Session:
    """Making one checks what can be checked early, and writes nothing until `begin`."""

    ledger: Ledger
    engine: Engine
    path: Path

    def __init__(
        self,
        setup: Setup,
        files: Sequence[TaskFile],
        destination: Destination,
        tasks: Sequence[Task],
    ) -> None:
        """`tasks` are all that were read, from `files` or elsewhere, selected or not."""
        self.setup, self._files, self._destination = setup, files, destination
        self._tags = sorted({tag for task in tasks for tag in task.tags})
        project, options = setup.project, setup.options
        # Tags are checked in `begin`, since Python tests may bring their own.
        check_gates(options.gates, project.hooks, None)
        if setup.judge and not (options.rubric or any(task.rubric for task in tasks)):
            raise UsageError("--vlm-judge needs a rubric: give --vlm-rubric, or tasks a `rubric`")
        self._baseline = load_baseline(destination.baseline) if destination.baseline else None
        # Taken now, before pytest imports the project's tests.
        self._code = project_code(project.root) if _runs_own_code(setup) else {}
        self._held = ExitStack()
        self.begun = False
        self.refused_more = False
        """The ledger ended the run, as when the budget is spent."""

    def begin(self, plan: Plan, subset: str | None = None, tests_from: Path | None = None) -> None:
        """`subset` says why gates can't judge this run. Node ids start at `tests_from`."""
        project = self.setup.project
        if not plan.python_tests:
            check_gates(self.setup.options.gates, project.hooks, self._tags)
        for name in {test.partition("::")[0] for test in plan.python_tests}:
            self._code |= code_digests([(tests_from or project.root) / name], project.root)
        self._started = perf_counter()
        with ExitStack() as held:
            self._store = held.enter_context(MediaStore())
            try:
                self.path = self._choose_folder()
                self._writer = held.enter_context(closing(RunWriter(self.path)))
                run = self._open_folder(self._describe(plan, subset))
            except OSError as error:
                raise UsageError(
                    f"can't write {error.filename or 'the run folder'} ({error.strerror}): "
                    "mend that, or choose another with --vlm-out"
                ) from None
            self.ledger = Ledger(
                run, self._writer, self.setup.project.plugins, self._destination.retry_errors
            )
            self._held = held.pop_all()
        self.engine = Engine(self.setup, plan, self.ledger, self._store)
        self.begun = True

    def skip(self, job: Job) -> None:
        """The front chose not to run it, so it is no part of the run, even if it was sent ahead."""
        self.ledger.run.manifest.unselected.setdefault(job.candidate, []).append(job.task.key)

    def record_crash(self, tickets: Iterable[Ticket] = (), job: Job | None = None) -> None:
        """A worker died, with these tickets or on this job."""
        lost = [
            (t.slot, t.attempt) for t in tickets if (t.slot, t.attempt) in self.ledger.in_flight
        ]
        if job:
            slots = planned_slots(job.task, job.candidate, self.setup.options)
            lost += [(slot, 0) for slot in slots if self.ledger.settled([slot]) == [None]]
        with suppress(Stopped):
            for slot, attempt in lost:
                message = "the worker died on this task"
                self.ledger.record(
                    lost_record(self.ledger.run, slot, attempt, "worker_crash", message)
                )

    def conclude(self, wait: Callable[[Future[Any]], Any] = Future.result) -> None:
        """The work that follows the jobs: the timings still missing, then the judge."""
        with suppress(Stopped):
            wait(self.engine.time_samples())
            if judge := self.setup.judge:
                self._settle_selection()
                questions = judge_questions(self.ledger, self.setup.project.scorers)
                wait(self.engine.ask(JUDGE, questions, concurrency_of(judge, self.setup.options)))

    def end(self, stopped: str | None = None, interrupted: bool = False) -> Finished:
        """Close the folder. `stopped` is the front's reason for ending early."""
        run, manifest = self.ledger.run, self.ledger.run.manifest
        with self._held:
            with suppress(KeyboardInterrupt):  # a second Ctrl-C gives up the answers in flight
                self.engine.close(_PATIENCE_WHEN_INTERRUPTED if interrupted else None)
                self.ledger.wait_for_paid(_PATIENCE_WHEN_INTERRUPTED)
            self.refused_more = bool(self.ledger.stopped) and not interrupted
            manifest.stopped = self.ledger.stopped or stopped
            self.ledger.close()
            self._settle_selection()
            manifest.complete = not manifest.stopped and not run.missing()
            manifest.wall_seconds = round(manifest.wall_seconds + perf_counter() - self._started, 3)
            with self._writing():
                self._writer.seal(manifest)
            summary = summarize(run, self.setup.project.hooks)
            with self._writing():
                write_summary(self.path, summary)
                if manifest.options.no_media:
                    self._writer.remove_thumbnails()
                elif not interrupted:
                    keep_thumbnails(run, self._store, self._writer)
        return Finished(run, summary, self.path)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """On a full disk the results are still shown."""
        try:
            yield
        except OSError as error:
            self.ledger.write_failed = True
            self.setup.say(f"can't finish writing {self.path} ({error.strerror}): make room")

    def _settle_selection(self) -> None:
        """A Python test's task counts only for the candidates that a test ran it with this time."""
        run = self.ledger.run
        settled = self.ledger.asked_by_tests | run.left_out()
        for task in filter(is_scripted, run.tasks.values()):
            for name in run.manifest.candidates:
                if (task.key, name) not in settled:
                    self.skip(Job(task, name))
        run.manifest.known_tags = sorted(
            {*self._tags, *(tag for t in run.tasks.values() for tag in t.tags)}
        )
        vars(run).pop("counted", None)  # it depends on what was left out

    def _choose_folder(self) -> Path:
        out, runs = self._destination.out, self.setup.project.runs_folder
        if not self._destination.resume:
            return out or new_run_folder(runs)
        folder = out or next(iter(find_runs(runs)), runs)
        if not (is_run_folder(folder) or never_started(folder)):
            raise UsageError(
                f"there is no run to resume in {folder}: drop --vlm-resume to start one"
            )
        return folder

    def _open_folder(self, run: Run) -> Run:
        if not (self._destination.resume and is_run_folder(self.path)):
            self._writer.start(run, self._destination.overwrite)
            return run
        run = continue_run(read_run(self.path), run, self.setup.project.root)
        self._writer.remove_reports()
        self._writer.set_baseline(run.baseline)
        self._writer.save(run.manifest)
        for record in list(uncertain_records(run)):
            self._writer.add_record(record)
            run.records.append(record)
        return Run(run.manifest, run.tasks, run.records, run.review, run.baseline, run.path)

    def _describe(self, plan: Plan, subset: str | None) -> Run:
        setup, options = self.setup, self.setup.options
        if options.shard:
            subset = "this is shard {} of {}: `pytest-vlm merge` judges them".format(*options.shard)
        local = any(backend.kind == "local" for backend in setup.backends.values())
        manifest = Manifest(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            subset=subset,
            options=options,
            candidates={name: entry_of(backend) for name, backend in setup.backends.items()},
            judge=entry_of(setup.judge) if setup.judge else None,
            task_files={file.name: file.digest for file in self._files},
            media=digest_media(
                self._store, (m for task in plan.tasks.values() for m in task.media)
            ),
            known_tags=self._tags,
            population=plan.population,
            population_sha256=plan.population_sha256,
            python_tests=list(plan.python_tests),
            unselected=plan.unselected(setup.backends),
            environment=describe_environment(setup.project.root, local, self._code),
        )
        return Run(manifest, dict(plan.tasks), [], baseline=self._baseline, path=self.path)


def _runs_own_code(setup: Setup) -> bool:
    scorers = setup.project.hooks.pytest_vlm_scorers.get_hookimpls()
    kinds = {backend.kind for backend in setup.backends.values()}
    return len(scorers) > 1 or bool(kinds - {"local", "endpoint", "replay", "mock"})

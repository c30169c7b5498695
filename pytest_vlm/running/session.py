"""A run from its folder's opening to its summary."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from pytest_vlm.analysis import check_gates, load_baseline, summarize
from pytest_vlm.analysis.gate_syntax import parse_gate
from pytest_vlm.core.errors import UsageError, VlmError
from pytest_vlm.core.task import Task
from pytest_vlm.media import MediaStore
from pytest_vlm.records import (
    Run,
    RunWriter,
    planned_slots,
    write_summary,
)
from pytest_vlm.running.describe import describe_run, runs_own_code
from pytest_vlm.running.destination import Destination
from pytest_vlm.running.engine import Engine
from pytest_vlm.running.environment import code_digests, project_code
from pytest_vlm.running.judge import judge_questions
from pytest_vlm.running.ledger import JUDGE, Ledger, Stopped, Ticket
from pytest_vlm.running.plan import Job, Plan
from pytest_vlm.running.resume import is_scripted, lost_record
from pytest_vlm.running.setup import Setup
from pytest_vlm.running.throttle import concurrency_of
from pytest_vlm.running.thumbnails import keep_thumbnails
from pytest_vlm.running.verdict import Finished
from pytest_vlm.tasks import TaskFile

_PATIENCE_WHEN_INTERRUPTED = 5.0
"""Seconds for which paid answers in flight are waited for."""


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
        project, options = setup.project, setup.options
        # Tags are checked in `begin`, since Python tests may bring their own.
        check_gates(options.gates, project.hooks, None)
        self._tags = _known_tags(tasks, setup)
        if setup.judge and not (options.rubric or any(task.rubric for task in tasks)):
            raise UsageError("--vlm-judge needs a rubric: give --vlm-rubric, or tasks a `rubric`")
        self._baseline = load_baseline(destination.baseline) if destination.baseline else None
        # Taken now, before pytest imports the project's tests.
        self._code = project_code(project.root) if runs_own_code(setup) else {}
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
                self.path = self._destination.choose_folder(project.runs_folder)
                self._writer = held.enter_context(closing(RunWriter(self.path)))
                manifest = describe_run(self.setup, plan, self._files, self._store, self._code)
                manifest.subset, manifest.known_tags = manifest.subset or subset, self._tags
                run = Run(manifest, dict(plan.tasks), [], baseline=self._baseline, path=self.path)
                run = self._destination.open(self._writer, run, project.root)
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
                self._writer.remove_reports()  # one built while it ran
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
        run.recount()


def _known_tags(tasks: Sequence[Task], setup: Setup) -> list[str]:
    """A gate may be about a tag of the project's other tasks, and is then skipped."""
    tags = {tag for task in tasks for tag in task.tags}
    if {parse_gate(gate).tag for gate in setup.options.gates} - {None, *tags}:
        with suppress(VlmError):
            tags |= {tag for file in setup.project.tasks() for t in file.tasks for tag in t.tags}
    return sorted(tags)

"""The run's life in the process that writes it: begun after collection, judged at the end."""

import gc
import signal
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeGuard

import pytest

from pytest_vlm.core.errors import UsageError
from pytest_vlm.plugin.collection import Collection
from pytest_vlm.plugin.console import Console
from pytest_vlm.plugin.front import Front, rerun_of_a_part
from pytest_vlm.plugin.items import TaskItem
from pytest_vlm.plugin.results import Results, report_gates
from pytest_vlm.plugin.startup import building_up
from pytest_vlm.plugin.timings import feed_pytest_benchmark
from pytest_vlm.report import append_step_summary, write_report
from pytest_vlm.running import Finished, Job, Plan, Session


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None


class Controller:
    def __init__(
        self,
        config: pytest.Config,
        session: Session,
        collection: Collection,
        console: Console,
        report: bool,
    ) -> None:
        self.session, self.console = session, console
        self.jobs: dict[str, Job] = {}
        """By node id."""
        self._config, self._collection, self._report = config, collection, report
        self._arguments = [str(argument) for argument in config.invocation_params.args]
        self._front = Front(console.refresh)
        self._finished: Finished | None = None
        config.pluginmanager.register(self._front, "vlm-front")

    def pytest_report_header(self) -> str:
        setup = self.session.setup
        mode = "fast" if setup.options.fast else "measure"
        return f"vlm: {', '.join(setup.backends)} ({mode} mode)"

    @pytest.hookimpl(tryfirst=True)  # before xdist starts its workers
    def pytest_sessionstart(self) -> None:
        if self._config.pluginmanager.has_plugin("dsession"):
            from pytest_vlm.plugin.distribution import Distribution

            self._config.pluginmanager.register(Distribution(self._config, self, self._collection))

    def begin(self, plan: Plan, node_ids: Sequence[str], tests: int) -> None:
        """`node_ids` are those of the plan's jobs, out of so many `tests`."""
        option, options = self._config.option, self.session.setup.options
        judged = options.gates or option.vlm_baseline
        if option.setuponly or not (
            plan.jobs or plan.python_tests or options.shard or (tests and judged)
        ):
            return
        with usage_errors():
            self.session.begin(plan, rerun_of_a_part(self._config), self._config.rootpath)
        self.jobs = dict(zip(node_ids, plan.jobs, strict=True))
        self.console.begin({node_id: job.candidate for node_id, job in self.jobs.items()})
        if hasattr(
            signal, "SIGBREAK"
        ):  # on Windows, the only interruption another program can send
            signal.signal(signal.SIGBREAK, signal.default_int_handler)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        option = self._config.option
        broken = session.testsfailed and not option.continue_on_collection_errors
        if not (option.collectonly or broken or self._config.pluginmanager.has_plugin("dsession")):
            self._begin_here(session.items)
        try:
            result = yield
            if self.session.begun:
                self.session.conclude(self._front.wait)
        except BaseException as error:
            if self.session.begun:
                interrupted = type(error) is KeyboardInterrupt
                self._end(session, "it was interrupted" if interrupted else str(error), interrupted)
            raise
        if self.session.begun:
            self._end(session)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped and report.when == "setup" and report.nodeid in self.jobs:
            self.session.skip(self.jobs[report.nodeid])

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._finished:
            return
        code, manifest = pytest.ExitCode, self._finished.run.manifest
        if self.session.ledger.write_failed:
            session.exitstatus = code.INTERRUPTED
        elif session.exitstatus == code.NO_TESTS_COLLECTED and manifest.population:
            session.exitstatus = code.OK  # a shard may get no task
        elif not manifest.complete and (session.exitstatus == code.OK or self.session.refused_more):
            session.exitstatus = code.TESTS_FAILED

    def _begin_here(self, items: Sequence[pytest.Item]) -> None:
        node_ids = [item.nodeid for item in items if isinstance(item, TaskItem)]
        self.begin(self._collection.plan, node_ids, len(items))
        if self.session.begun:
            order = [item.job if _is_sure_to_run(item) else None for item in items]
            self._front.start(
                self.session.engine, order, cautious=bool(self._config.option.maxfail)
            )

    def _end(
        self, session: pytest.Session, stopped: str | None = None, interrupted: bool = False
    ) -> None:
        self._front.stop()
        gc.collect()  # once: pytest would go through every record five times more as it ends
        with usage_errors(), building_up():
            self._finished = finished = self.session.end(stopped, interrupted)
            self.console.end()
            hooks, disk_full = self.session.setup.project.hooks, self.session.ledger.write_failed
            results = Results(self._config, finished, self.jobs, self._arguments)
            self._config.pluginmanager.register(results)
            report_gates(session, finished.summary.gates)
            if not (interrupted or disk_full):
                feed_pytest_benchmark(self._config, finished.run, self.jobs)
                if self._report:
                    media = not finished.run.manifest.options.no_media
                    write_report(finished.run, finished.summary, hooks, media=media)
                append_step_summary(finished.run, finished.summary, hooks)


def _is_sure_to_run(item: pytest.Item) -> TypeGuard[TaskItem]:
    return isinstance(item, TaskItem) and not any(
        mark.name in ("skip", "skipif", "xfail") for mark in item.iter_markers()
    )

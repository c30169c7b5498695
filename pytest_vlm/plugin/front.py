"""Running a job as a test, in whichever process has the item."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

import pytest
from msgspec.structs import replace

from pytest_vlm.core.record import Record
from pytest_vlm.report import describe_record
from pytest_vlm.running import Engine, Job, Lookahead, Stopped, item_verdict

T = TypeVar("T")


def rerun_of_a_part(config: pytest.Config) -> str | None:
    """Why gates can't judge this run, if pytest chose its tasks by an earlier one's failures."""
    for flag, name in (("--lf", "lf"), ("--sw", "stepwise")):
        if config.getoption(name, False):
            return f"{flag} runs a part of the tasks"
    return None


class Front:
    """What the session fixture gives. `start` is given the engine when there is one."""

    def __init__(self, while_waiting: Callable[[], None] = lambda: None) -> None:
        self._while_waiting = while_waiting
        self._engine: Engine | None = None

    def start(
        self, engine: Engine, order: Sequence[Job | None] = (), cautious: bool = False
    ) -> None:
        self._engine, self._lookahead = engine, Lookahead(engine, order, cautious)

    def stop(self) -> None:
        self._engine = None

    @property
    def engine(self) -> Engine:
        assert self._engine, "the run has not begun"
        return self._engine

    def rest(self) -> None:
        if self._engine:
            self._engine.rest()

    def run(self, job: Job, item: pytest.Item) -> Record:
        """Fails the test where the verdict says so. Returns the record that decides it."""
        records = self.records(self._lookahead.start(job), item)
        options = self.engine.setup.options
        if options.gates and rerun_of_a_part(item.config):
            options = replace(options, gates=())  # they are skipped, so none will judge an error
        verdict = item_verdict(job.task, records, options)
        record = verdict.record
        # They reach the terminal, also from an xdist worker, and the JUnit file.
        shown = {"status": verdict.status, "outcome": record.outcome, "score": verdict.score}
        own = {f"vlm_{name}": value for name, value in shown.items() if value is not None}
        item.user_properties[:] = (dict(item.user_properties) | own).items()
        if verdict.status == "failed":
            lines = filter(None, [verdict.reason, describe_record(job.task, record)])
            pytest.fail("\n".join(lines), pytrace=False)
        return record

    def records(self, future: Future[list[Record]], item: pytest.Item) -> list[Record]:
        try:
            return self.wait(future)
        except Stopped as stopped:
            item.session.shouldfail = str(stopped)
        pytest.skip(f"not asked: {item.session.shouldfail}")

    def wait(self, future: Future[T]) -> T:
        while not (future.done() or wait([future], 0.25).done):
            self._while_waiting()
        return future.result()

"""An xdist worker: an engine of its own, whose books are the controller's."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any

import pytest

from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Digest, Task
from pytest_vlm.media import MediaStore
from pytest_vlm.plugin.collection import Collection
from pytest_vlm.plugin.front import Front
from pytest_vlm.plugin.items import TaskItem
from pytest_vlm.plugin.link import Caller, Selection
from pytest_vlm.records import CandidateEntry
from pytest_vlm.running import Engine, Stopped
from pytest_vlm.running.ledger import Ticket


class RemoteBooks:
    def __init__(self, call: Caller) -> None:
        self._call = call

    def settled(self, slots: Sequence[Slot]) -> list[Record | None]:
        records: list[Record | None] = self._call("settled", slots, returns=list[Record | None])
        return records

    def admit(self, slot: Slot, charges: bool, worst_cost: float | None) -> Ticket | None:
        ticket: Ticket | None = self._call(
            "admit", slot, charges, worst_cost, returns=Ticket | None
        )
        return ticket

    def withdraw(self, ticket: Ticket) -> None:
        self._call("withdraw", ticket)

    def record(self, record: Record) -> None:
        self._call("record", record)

    def loaded(self, name: str, entry: CandidateEntry) -> None:
        self._call("loaded", name, entry)

    def add_task(self, task: Task, candidate: str, media: dict[str, Digest]) -> None:
        self._call("add_task", task, candidate, media)


class Worker:
    def __init__(self, link: dict[str, Any], config: pytest.Config) -> None:
        self._config = config
        if link["paths"]:
            config.args, config.args_source = link["paths"], pytest.Config.ArgsSource.ARGS
        self._call = Caller(link["channel"])
        self.place: dict[str, Any] = link["place"]
        """Its number on its machine, and how many share that, as `Setup.make` takes them."""
        self._front = Front()

    def say(self, line: str) -> None:
        with suppress(Stopped):
            self._call("say", line)

    def serve(self, collection: Collection) -> None:
        self._collection = collection
        self._config.pluginmanager.register(self)
        self._config.pluginmanager.register(self._front, "vlm-front")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """It runs after the collection's own, and before xdist tells the controller."""
        plan = self._collection.plan
        selection = Selection(
            [(item.nodeid, *item.job.key) for item in session.items if isinstance(item, TaskItem)],
            plan.population,
            plan.population_sha256,
            list(plan.python_tests),
            {file.name: file.digest.sha256 for file in self._collection.files},
        )
        self._call("select", selection)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with MediaStore() as store:
            collection = self._collection
            engine = Engine(collection.setup, collection.plan, RemoteBooks(self._call), store)
            self._front.start(engine)
            try:
                return (yield)
            finally:
                self._front.stop()
                engine.close(patience=5)

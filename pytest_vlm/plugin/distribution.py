"""The controller's side of xdist: who gets which tasks, and what a crash costs."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from pytest_vlm.core.record import Slot
from pytest_vlm.plugin.collection import Collection
from pytest_vlm.plugin.controller import Controller
from pytest_vlm.plugin.link import Selection, answer_calls
from pytest_vlm.running import Job, Plan, Session
from pytest_vlm.running.ledger import Ticket
from pytest_vlm.running.plan import stage_of


class Distribution:
    def __init__(
        self, config: pytest.Config, controller: Controller, collection: Collection
    ) -> None:
        self._paths = _take_paths_for_remote_workers(config)
        self._controller, self._collection = controller, collection
        self._selections: list[Selection] = []
        self._places: dict[Any, tuple[str, int]] = {}
        self._desks: dict[Any, _Desk] = {}
        self._begun = False

    def pytest_configure_node(self, node: Any) -> None:
        machine = _machine(node.gateway.spec)
        machines = [_machine(spec) for spec in node.nodemanager.specs]
        # One that replaces a crashed worker gets its number, and so its GPU.
        number = next(n for n in count() if (machine, n) not in self._places.values())
        self._places[node] = (machine, number)
        channel = node.gateway.newchannel()
        desk = self._desks[node] = _Desk(self, self._controller.session)
        answer_calls(channel, desk.method)
        place = {"worker": number, "workers": machines.count(machine), "crowded": len(machines) > 1}
        node.workerinput["vlm"] = {"channel": channel, "place": place, "paths": self._paths}

    def pytest_testnodedown(self, node: Any) -> None:
        self._places.pop(node, None)
        if (desk := self._desks.pop(node, None)) and desk.tickets:
            self._controller.session.record_crash(desk.tickets)

    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> "Together | None":
        if config.getvalue("dist") == "each":
            raise pytest.UsageError("--dist=each would ask every task many times: drop it")
        return Together(config, log, self._bundle) if config.getvalue("dist") == "load" else None

    def pytest_xdist_node_collection_finished(self, node: Any, ids: Sequence[str]) -> None:
        files = self._collection.files
        if any(s.task_files != {f.name: f.digest.sha256 for f in files} for s in self._selections):
            raise pytest.UsageError(
                "a worker has other task files than this machine: put the project on its machine, "
                "and end its --tx with //chdir=THAT_FOLDER"
            )
        if self._begun or not self._selections:
            return
        self._begun, selection = True, self._selections[0]
        tasks = {task.key: task for file in files for task in file.tasks}
        jobs = [Job(tasks[key], candidate) for _, key, candidate in selection.jobs]
        plan = Plan(jobs, selection.population, selection.population_sha256, selection.python_tests)
        node_ids = [node_id for node_id, _, _ in selection.jobs]
        self._controller.begin(plan, node_ids, len(ids))

    def pytest_handlecrashitem(self, crashitem: str) -> None:
        if job := self._controller.jobs.get(crashitem):
            self._controller.session.record_crash(job=job)

    def select(self, selection: Selection) -> None:
        self._selections.append(selection)

    def say(self, line: str) -> None:
        self._controller.console.say(line)
        self._controller.console.refresh()

    def _bundle(self, node_id: str) -> object:
        """Equal for the neighbouring items that one worker should get."""
        if job := self._controller.jobs.get(node_id):
            return stage_of(self._collection.setup.backends[job.candidate]), job.task.group
        return node_id


class _Desk:
    """Answers one worker's calls, and remembers what it was allowed to send."""

    def __init__(self, distribution: Distribution, session: Session) -> None:
        self._distribution, self._session = distribution, session
        self.tickets: list[Ticket] = []

    def method(self, name: str) -> Callable[..., object]:
        own = {"select": self._distribution, "say": self._distribution, "admit": self}
        method: Callable[..., object] = getattr(own.get(name) or self._session.ledger, name)
        return method

    def admit(self, slot: Slot, charges: bool, worst_cost: float | None) -> Ticket | None:
        if ticket := self._session.ledger.admit(slot, charges, worst_cost):
            self.tickets.append(ticket)
        return ticket


class Together(LoadScheduling):  # type: ignore[misc]
    """Hands items out in their order, a few at a time, and never parts those that share media."""

    def __init__(self, config: pytest.Config, log: Any, bundle: Callable[[str], object]) -> None:
        super().__init__(config, log)
        self._bundle = bundle
        self.maxschedchunk = config.getoption("maxschedchunk") or 1

    def _send_tests(self, node: Any, num: int) -> None:
        def bundle_at(place: int) -> object:
            return self._bundle(self.collection[self.pending[place]])

        while 0 < num < len(self.pending) and bundle_at(num) == bundle_at(num - 1):
            num += 1
        super()._send_tests(node, num)


def _take_paths_for_remote_workers(config: pytest.Config) -> list[str]:
    """xdist refuses to pass a remote worker a path that it didn't copy there, so we pass them."""
    remote = any("popen" not in spec or "chdir" in spec for spec in config.option.tx)
    named = config.args_source == pytest.Config.ArgsSource.ARGS
    if not (remote and named) or config.getoption("rsyncdir", None):
        return []
    given = config.invocation_params
    others = [argument for argument in given.args if str(argument) not in config.args]
    config.invocation_params = type(given)(args=others, plugins=given.plugins, dir=given.dir)
    return list(config.args)


def _machine(spec: Any) -> str:
    host = str(spec.ssh or (spec.socket or "").rpartition(":")[0] or spec.via or "")
    return "" if host in ("localhost", "127.0.0.1", "::1") else host

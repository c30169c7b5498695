"""What the `vlm` fixture gives a Python test."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest
from msgspec.structs import asdict, replace

from pytest_vlm.core.errors import VlmError
from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Task
from pytest_vlm.plugin.front import Front
from pytest_vlm.running import Job
from pytest_vlm.running.questions import Question, unscored
from pytest_vlm.tasks import parse_task

MediaReference = str | Path


class Vlm:
    """One candidate. Paths are relative to the test's file, else to pytest's rootdir."""

    def __init__(self, request: pytest.FixtureRequest, front: Front) -> None:
        self._front = front
        self._item: pytest.Item = request.node
        self._engine = self._front.engine
        backends = self._engine.setup.backends
        self.name: str = getattr(request, "param", next(iter(backends)))
        self.candidate = backends[self.name].candidate
        self._asked = 0

    def ask(
        self,
        prompt: str,
        media: MediaReference | Sequence[MediaReference] = (),
        *,
        system: str | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """Recorded, but no part of the score. An error fails the test."""
        __tracebackhide__ = True
        listed = [media] if isinstance(media, str | Path) else list(media)
        fields = {"prompt": prompt, "media": listed, "system": system, "max_tokens": max_tokens}
        task = self._task({name: value for name, value in fields.items() if value is not None})
        # A resumed run has the answer already, if and only if the question is the same.
        asked = msgspec.json.encode([prompt, system, max_tokens, self._engine.digests(task)])
        self._asked += 1
        name = f"{self._item.nodeid.partition('::')[2]}-{self._asked}"
        task = replace(task, id=f"{name}-{hashlib.sha256(asked).hexdigest()[:8]}")
        question = Question(Slot(task.file, task.id, self.name, "ask"), task, prompt, unscored)
        (record,) = self._front.records(self._engine.ask(self.name, [question]), self._item)
        if record.status != "ok":
            pytest.fail(f"{record.status}: {record.error}", pytrace=False)
        shared = {n: value for n, value in asdict(record).items() if n in Reply.__struct_fields__}
        return Reply(record.response or "", **shared)

    def run(self, task: Mapping[str, Any] | Task) -> Record:
        """Ask and score a task line. It counts in the score, and passes or fails as an item."""
        __tracebackhide__ = True
        if isinstance(task, Task):
            media = [each.location + each.label.removeprefix(each.name) for each in task.media]
            task = {**msgspec.to_builtins(replace(task, file="", line=0)), "media": media}
        parsed = self._task(task)
        self._engine.books.add_task(parsed, self._engine.digests(parsed))
        return self._front.run(Job(parsed, self.name), self._item)

    def _task(self, line: Mapping[str, Any]) -> Task:
        project, path = self._engine.setup.project, self._item.path.resolve()
        inside = path.is_relative_to(project.root)
        file = path.relative_to(project.root).as_posix() if inside else path.name
        try:
            return parse_task(line, path.parent, project.root, project.scorers, file)
        except VlmError as error:
            problem = str(error)
        pytest.fail(problem, pytrace=False)

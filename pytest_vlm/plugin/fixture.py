"""What the `vlm` fixture gives a Python test."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import msgspec
import pytest
from msgspec.structs import asdict, replace

from pytest_vlm.core.errors import VlmError
from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Task
from pytest_vlm.plugin.front import Front
from pytest_vlm.records.writer import stored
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
        with _failing_on_bad_input():
            task = self._task({name: value for name, value in fields.items() if value is not None})
        # A resumed run has the answer already, if and only if the question is the same.
        self._asked += 1
        task = replace(task, id=f"{self._item.nodeid.partition('::')[2]}-{self._asked}-{task.id}")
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
        with _failing_on_bad_input():
            parsed = self._task(task)
            self._engine.books.add_task(parsed, self.name, self._engine.digests(parsed))
        return self._front.run(Job(parsed, self.name), self._item)

    def _task(self, line: Mapping[str, Any]) -> Task:
        """Named by its content, since a test's media often lies in a temporary folder."""
        project, path = self._engine.setup.project, self._item.path.resolve()
        inside = path.is_relative_to(project.root)
        file = path.relative_to(project.root).as_posix() if inside else path.name
        task = parse_task(line, path.parent, project.root, project.scorers, file)
        digests = self._engine.digests(task)
        media = tuple(
            replace(each, name=f"{digests[each.name].sha256[:12]}/{PurePath(each.name).name}")
            if each.name in digests and not Path(each.location).is_relative_to(project.root)
            else each
            for each in task.media
        )
        task = replace(task, media=media)
        content = msgspec.json.encode([replace(stored(task), id=""), list(digests.values())])
        return task if "id" in line else replace(task, id=hashlib.sha256(content).hexdigest()[:12])


@contextmanager
def _failing_on_bad_input() -> Iterator[None]:
    try:
        yield
    except VlmError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None

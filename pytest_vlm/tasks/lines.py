"""One line -> one Task."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.task import Media, Task, tag_name
from pytest_vlm.media import locate
from pytest_vlm.scoring import Scorers
from pytest_vlm.tasks.discovery import is_recorded_answer
from pytest_vlm.tasks.fields import Fields, as_json, read_fields, with_defaults

MAX_ID = 500

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_tag_name = lru_cache(maxsize=4096)(tag_name)


def parse_task(
    line: Mapping[str, Any], folder: Path, root: Path, scorers: Scorers, file: str = ""
) -> Task:
    """A task given as a dict. Its paths are relative to `folder`, else to `root`."""
    return LineParser(file, [folder, root], root, scorers).task(as_json(line))


class LineParser:
    """Reads the lines of one file in order, since each may build on those above it."""

    def __init__(self, file: str, folders: Sequence[Path], root: Path, scorers: Scorers) -> None:
        self._file = file
        self._folders = tuple(dict.fromkeys(folders))
        self._root = root
        self._scorers = scorers
        self._defaults: dict[str, Any] = {}
        self._lines_by_id: dict[str, int] = {}
        self._located: dict[str, Media] = {}

    def set_defaults(self, line: Mapping[str, Any]) -> None:
        """Sound fields hold even if others are refused, so one slip is reported once."""
        defaults = line["defaults"]
        if not isinstance(defaults, dict):
            raise TaskError('`defaults` holds fields: write {"defaults": {"prompt": "..."}}')
        problems = []
        if len(line) > 1:
            problems.append("`defaults` takes a line of its own: move the other fields inside it")
        for name, value in defaults.items():
            try:
                if name == "id":
                    raise TaskError("an `id` can't be shared: move it from `defaults` to its task")
                read_fields({name: value})
                self._defaults = with_defaults({name: value}, self._defaults)
            except TaskError as error:
                problems += error.problems
        if problems:
            raise TaskError(*problems)

    def task(self, line: Mapping[str, Any], number: int = 0) -> Task:
        """Raises TaskError with all that is wrong with the line."""
        if is_recorded_answer(line):
            raise TaskError("this is a recorded answer, not a task: use it as a `replay:` backend")
        merged = with_defaults(line, self._defaults)
        try:
            fields = read_fields(merged)
        except TaskError as error:
            raise TaskError(*error.problems, *self._other_problems(merged, number)) from None
        problems: list[str] = []
        if not (fields.prompt or "").strip():
            problems.append("the task has no `prompt`: add the question to ask")
        tags = [fields.tags] if isinstance(fields.tags, str) else fields.tags or ()
        scoring = {"type": fields.scoring} if isinstance(fields.scoring, str) else fields.scoring
        task = Task(
            id=self._id(fields, number, problems),
            prompt=fields.prompt or "",
            file=self._file,
            line=number,
            system=fields.system,
            media=self._media(fields, problems),
            expected=fields.expected,
            options=fields.option_texts,
            scoring=scoring or {},
            rubric=fields.rubric,
            tags=tuple({name: None for tag in tags if (name := _tag_name(str(tag)))}),
            min_score=fields.min_score,
            max_tokens=fields.max_tokens,
            metadata=fields.metadata or {},
        )
        try:
            task = self._scorers.prepare(task, self._folders)
        except TaskError as error:
            problems += error.problems
        if problems:
            raise TaskError(*problems)
        return task

    def _other_problems(self, line: Mapping[str, Any], number: int) -> list[str]:
        """What can still be checked on a line that has a bad field."""
        problems: list[str] = []
        with suppress(TaskError):
            fields = read_fields({name: line.get(name) for name in ("id", "media")})
            if fields.id is not None:
                self._id(fields, number, problems)
            self._media(fields, problems)
        return problems

    def _id(self, fields: Fields, number: int, problems: list[str]) -> str:
        task_id = fields.task_id
        first = self._lines_by_id.setdefault(task_id, number)
        if not task_id.strip() or len(task_id) > MAX_ID or _CONTROL.search(task_id):
            problems.append(f"give `id` 1 to {MAX_ID} characters on one line, or leave it out")
        elif first != number and fields.id is None:
            problems.append(
                f"the same question and media as line {first}: remove one, or give each an `id`"
            )
        elif first != number:
            problems.append(
                f"duplicate id {task_id!r}, also on line {first} ({self._file}:{first}): "
                "give each task its own"
            )
        return task_id

    def _media(self, fields: Fields, problems: list[str]) -> tuple[Media, ...]:
        found = []
        for reference in fields.references:
            try:
                if reference not in self._located:
                    self._located[reference] = locate(reference, self._folders, self._root)
                found.append(self._located[reference])
            except TaskError as error:
                problems += error.problems
        return tuple(found)

"""Lines -> a task file."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.tasks.fields import as_json, read_fields, with_defaults
from pytest_vlm.tasks.ids import UniqueIds
from pytest_vlm.tasks.jsonl import read_objects


def write_tasks(path: Path, lines: Iterable[Mapping[str, Any]], append: bool = False) -> None:
    """Write the lines, each task with an id that is unique in the file, or write nothing."""
    ids = _Ids(path.name)
    text = ""
    if append and path.is_file() and path.stat().st_size:
        for number, line in read_objects(path):
            if isinstance(line, str):
                raise TaskError(f"{path.name}:{number}: {line}")
            ids.complete(line)
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            text = "" if file.read() == b"\n" else "\n"
    completed = [ids.complete(as_json(line)) for line in lines]
    text += "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in completed)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if append else "w", encoding="utf-8", newline="\n") as out:
        out.write(text)


class _Ids:
    def __init__(self, file: str) -> None:
        self._file = file
        self._defaults: dict[str, Any] = {}
        self._taken = UniqueIds()

    def complete(self, line: dict[str, Any]) -> dict[str, Any]:
        if isinstance(line.get("defaults"), dict):
            self._defaults = with_defaults(line["defaults"], self._defaults)
            return line
        fields = read_fields(with_defaults(line, self._defaults))
        if fields.id in self._taken:
            raise TaskError(f"{self._file} already has a task {fields.id!r}: give another `id`")
        task_id = self._taken.take(fields.task_id)
        return {"id": task_id, **{name: value for name, value in line.items() if name != "id"}}

"""Task files -> Tasks, with every problem located."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.task import Digest, Task
from pytest_vlm.media import path_label
from pytest_vlm.scoring import Scorers
from pytest_vlm.tasks.jsonl import read_objects
from pytest_vlm.tasks.lines import LineParser

MAX_PROBLEMS = 1000
"""In one file. Past it the file is not read on, since it is hardly a task file."""


class TaskFile(Struct, frozen=True):
    path: Path
    name: str
    digest: Digest
    tasks: tuple[Task, ...]


def load_tasks(
    files: Sequence[Path], root: Path, scorers: Scorers, fallback: Path | None = None
) -> list[TaskFile]:
    """Raises one TaskError with every problem. Paths in a task are relative to its file, else to
    `fallback`, else to `root`."""
    loaded, problems = read_tasks(files, root, scorers, fallback)
    if problems:
        raise TaskError(*problems)
    return loaded


def read_tasks(
    files: Sequence[Path], root: Path, scorers: Scorers, fallback: Path | None = None
) -> tuple[list[TaskFile], list[str]]:
    """The sound tasks, and the problems of the others."""
    loaded: list[TaskFile] = []
    problems: list[str] = []
    root = root.resolve()
    for path in dict.fromkeys(file.absolute().parent.resolve() / file.name for file in files):
        name = path_label(path, root)
        parser = LineParser(name, [path.parent, (fallback or root).resolve(), root], root, scorers)
        try:
            with path.open("rb") as file:
                digest = Digest(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
            tasks, found = _read(path, name, parser)
        except OSError as error:
            problems.append(f"{name}: can't be read ({error.strerror}): check the path and rights")
        else:
            loaded.append(TaskFile(path, name, digest, tasks))
            problems += found
    return loaded, problems


def _read(path: Path, name: str, parser: LineParser) -> tuple[tuple[Task, ...], list[str]]:
    tasks: list[Task] = []
    problems: list[str] = []
    for number, line in read_objects(path):
        if len(problems) >= MAX_PROBLEMS:
            problems.append(f"{name}:{number}: not read from here on: mend the lines above first")
            break
        try:
            if isinstance(line, str):
                raise TaskError(line)
            if "defaults" in line:
                parser.set_defaults(line)
            else:
                tasks.append(parser.task(line, number))
        except TaskError as error:
            problems += (f"{name}:{number}: {problem}" for problem in error.problems)
    return tuple(tasks), problems

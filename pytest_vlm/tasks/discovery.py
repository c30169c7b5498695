"""Which files hold tasks."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.tasks.jsonl import read_objects

_SAMPLED_LINES = 200
_TASK_FIELDS = ("prompt", "defaults", "media", "expected", "expected_keywords", "scoring")
_TASK_FIELDS_ELSEWHERE = ("question", "image", "images", "video")
_NOT_OURS = ("__MACOSX", "node_modules", "__pycache__", "site-packages")


def find_task_files(paths: Iterable[Path]) -> list[Path]:
    """Files as they are given, and the task files under each folder. Each comes once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise TaskError(f"{path}: no such file or folder: name a task file, or its folder")
        for file in filter(is_task_file, jsonl_files(path)) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def jsonl_files(folder: Path) -> Iterator[Path]:
    return (path for path in users_files(folder) if path.suffix.lower() == ".jsonl")


def users_files(folder: Path, order: Callable[[str], Any] = str) -> Iterator[Path]:
    """All but hidden files, Office's lock files, environments and run folders."""
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        if _left_alone(here):
            folders.clear()
            continue
        folders[:] = sorted((n for n in folders if n[0] != "." and n not in _NOT_OURS), key=order)
        yield from (here / n for n in sorted(files, key=order) if not n.startswith((".", "~$")))


def is_task_file(path: Path) -> bool:
    """False only for a file that is plainly something else, such as recorded answers or a log.

    One line like a task is enough, even a misspelt or broken one: it must come to the loader and
    be reported.
    """
    answers = others = broken = 0
    try:
        for _, line in islice(read_objects(path), _SAMPLED_LINES):
            if isinstance(line, str):
                broken += 1
            elif is_recorded_answer(line):
                answers += 1
            elif any(map(_like_a_task_field, line)):
                return True
            else:
                others += 1
    except OSError:
        return True
    # A line that can't be read may be a task, unless it is the end of an interrupted recording.
    return not answers and (broken > 0 or not others)


def is_recorded_answer(line: Mapping[str, Any]) -> bool:
    return "task_id" in line and ("response" in line or "response_text" in line)


@lru_cache(maxsize=1024)
def _like_a_task_field(name: str) -> bool:
    name = name.strip().lower()
    return name in _TASK_FIELDS_ELSEWHERE or bool(get_close_matches(name, _TASK_FIELDS, 1, 0.82))


def _left_alone(folder: Path) -> bool:
    environment = (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()
    return environment or is_run_folder(folder)

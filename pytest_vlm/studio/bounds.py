"""What Studio may touch: the project's task and run folders, and its known candidates."""

import os
import re
from pathlib import Path

from fastapi import HTTPException

from pytest_vlm.backends.builtin import known_names
from pytest_vlm.backends.local import PRESETS
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.records.layout import THUMBNAILS
from pytest_vlm.running import Project
from pytest_vlm.tasks import find_task_files

# One step of a path, on every system: not hidden, no separator, drive, wildcard or pytest syntax.
PLAIN_NAME = re.compile(r"[^\x00-\x1f\\/:*?\"<>|\[\]. ][^\x00-\x1f\\/:*?\"<>|\[\]]{0,199}")

WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)
KINDS = {
    "hf": "local",
    "openai": "endpoint",
    "openrouter": "endpoint",
    "python": "python",
    "replay": "replay",
    "mock": "no model",
}


def is_plain(name: str) -> bool:
    return bool(PLAIN_NAME.fullmatch(name)) and not WINDOWS_DEVICE.fullmatch(name)


def _holds_link(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return any(entry.is_symlink() for entry in entries)


class Bounds:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.root = project.root
        self.runs_folder = project.runs_folder
        self.task_paths = [path.resolve() for path in project.task_paths]
        self.task_folders = [path for path in project.task_paths if path.suffix != ".jsonl"]

    def label(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def among_tasks(self, path: Path) -> bool:
        """Whether the path, with its links followed, lies in a task folder."""
        return any(path.resolve().is_relative_to(own) for own in self.task_paths)

    def task_files(self) -> dict[str, Path]:
        found = find_task_files(path for path in self.project.task_paths if path.exists())
        return {self.label(path): path for path in found if self.among_tasks(path)}

    def task_file(self, label: str) -> Path:
        if path := self.task_files().get(label):
            return path
        raise HTTPException(404, f"{label} is not one of this project's task files")

    def writable_task_file(self, label: str) -> Path:
        """A task file, which need not exist yet, in a place where pytest will collect it."""
        for folder in self.task_folders:
            prefix = "" if folder == self.root else f"{self.label(folder)}/"
            steps = label.removeprefix(prefix).split("/")
            if label.startswith(prefix) and label.endswith(".jsonl") and all(map(is_plain, steps)):
                path = folder.joinpath(*steps)
                if self.among_tasks(path) and not any(map(is_run_folder, path.parents)):
                    return path
        places = " or ".join(f"{self.label(folder)}/" for folder in self.task_folders)
        raise HTTPException(
            403,
            f"Name a .jsonl file inside {places}"
            if places
            else "Studio saves into a task folder: add one to the task_paths setting",
        )

    def run_path(self, name: str) -> Path:
        """Where the run of this name is, or will be."""
        path = self.runs_folder / name
        if not is_plain(name) or path.resolve().parent != self.runs_folder.resolve():
            raise HTTPException(404, f"There is no run named {name}")
        # A folder that someone else packed could point its files at anything on this machine.
        if any(each.is_dir() and _holds_link(each) for each in (path, path / THUMBNAILS)):
            raise HTTPException(403, f"{name} holds a symbolic link, so Studio won't open it")
        return path

    def run_folder(self, name: str) -> Path:
        path = self.run_path(name)
        if not is_run_folder(path):
            raise HTTPException(404, f"There is no run named {name}")
        return path

    def scratch(self, make: bool = True) -> Path:
        """Where Studio keeps uploads, logs and exports: among the runs, and out of git."""
        folder = self.runs_folder / ".studio"
        if folder.is_symlink() or (folder.is_dir() and _holds_link(folder)):
            raise HTTPException(403, f"{self.label(folder)} holds a symbolic link: remove it")
        if make and not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_bytes(b"*\n")
        return folder

    def candidate_names(self) -> list[str]:
        return list(dict.fromkeys([*self.project.config.candidates, *known_names()]))

    def kind(self, name: str) -> str:
        """What a candidate is, in a word that gives none of its settings away."""
        configured = self.project.config.candidates.get(name)
        scheme = (configured.backend if configured else name).partition(":")[0]
        return "local" if scheme in PRESETS else KINDS.get(scheme, "custom")

    def candidates(self, names: list[str]) -> list[Candidate]:
        """A value such as `python:os:system` is a command line's privilege, never a page's."""
        known = self.candidate_names()
        for name in names:
            if name not in known:
                raise HTTPException(
                    403, "Studio runs only presets and the candidates named in the configuration"
                )
        return self.project.candidates(list(dict.fromkeys(names)))

"""The files of a source, and which of them a cell means."""

import os
import re
from collections import defaultdict
from functools import cached_property
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.media import MEDIA_SUFFIXES, is_url
from pytest_vlm.media.locate import loose
from pytest_vlm.scoring.text import as_text
from pytest_vlm.tasks.discovery import users_files
from pytest_vlm.tasks.importers.table import as_list, some

MAX_FILES = 2_000_000

_LONGEST_NAME = 2000


class Finder:
    def __init__(self, folder: Path, confined: bool = False) -> None:
        """`confined` is for an archive's sheet, which may name nothing outside the archive."""
        self.folder = folder.resolve()
        self.bases = [self.folder]
        """What a cell's path may be relative to."""
        self._confined = confined

    @cached_property
    def files(self) -> list[Path]:
        found = list(islice(users_files(self.folder, _natural), MAX_FILES + 1))
        if len(found) > MAX_FILES:
            raise TaskError(
                f"{self.folder.name} holds over {MAX_FILES:,} files: import a folder within it"
            )
        return [path for path in found if path.is_file()]

    @cached_property
    def media(self) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in MEDIA_SUFFIXES]

    def label(self, path: Path) -> str:
        inside = path.is_relative_to(self.folder)
        return path.relative_to(self.folder).as_posix() if inside else path.name

    def names_file(self, cell: Any) -> bool:
        return any(
            isinstance(name, Path) or self._candidates(name.partition("#page=")[0])
            for name in self.names(cell)
        )

    def names(self, cell: Any) -> list[str | Path]:
        """A cell may list several files."""
        if isinstance(cell, str) and not is_url(cell) and re.search(r"[;|,\n]", cell):
            parts = [part.strip() for part in re.split(r"[;|,\n]", cell) if part.strip()]
            if not self._candidates(cell) and all(map(looks_like_media, parts)):
                return [*parts]
        return [each if isinstance(each, Path) else as_text(each) for each in as_list(cell)]

    def find(self, name: str) -> Path | None:
        candidates = self._candidates(name)
        if len(candidates) > 1:
            which = some([self.label(path) for path in candidates])
            raise TaskError(f"{name!r} could be any of {which}: write it out in full")
        return candidates[0] if candidates else None

    def _candidates(self, name: str) -> list[Path]:
        if len(name) > _LONGEST_NAME or is_url(name):
            return []
        written = PureWindowsPath(name.strip('"'))  # which knows both slashes
        for base in self.bases:
            path = Path(os.path.normpath(base / written.as_posix()))
            allowed = not self._confined or path.is_relative_to(self.folder)
            if allowed and os.path.isfile(path):  # noqa: PTH113 (Path's raises on a long name)
                return [path]
        # The sheet may come from another machine: take the file whose path ends most alike.
        parts = tuple(map(loose, written.parts))
        for start in range(len(parts)):
            if found := self._by_ending.get(parts[start:]):
                # cats/1.jpg is not dogs/1.jpg, where the source has a folder of cats.
                return [] if start and parts[start - 1] in self._folder_names else found
        return self._by_ending.get(("#", name.lstrip("0")), []) if name.isdigit() else []

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[Path]]:
        index: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in self.media:
            folders = tuple(map(loose, path.parts[len(self.folder.parts) : -1]))
            for start in range(len(folders) + 1):
                index[*folders[start:], loose(path.name)].append(path)
                index[*folders[start:], loose(path.stem)].append(path)
            if path.stem.isdigit():  # a spreadsheet turns 007 into 7
                index["#", path.stem.lstrip("0")].append(path)
        return index

    @cached_property
    def _folder_names(self) -> set[str]:
        depth = len(self.folder.parts)
        return {loose(name) for path in self.media for name in path.parts[depth:-1]}


def looks_like_media(cell: Any) -> bool:
    name = cell.partition("#page=")[0] if isinstance(cell, str) else ""
    return name[name.rfind(".") :].lower() in MEDIA_SUFFIXES


def _natural(name: str) -> list[Any]:
    """2.jpg before 10.jpg."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]

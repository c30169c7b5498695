"""A question about some media, and how its answer is scored."""

import re
from typing import Any

from msgspec import Struct


class Media(Struct, frozen=True, omit_defaults=True):
    """One file or URL that a task shows."""

    name: str
    """Safe to store and print, and the same for the same file: no absolute path or URL secret."""
    location: str = ""
    """The absolute path or whole URL. A run folder never holds it."""
    pages: tuple[int, int] | None = None
    """The first and last page of a PDF, from 1."""

    @property
    def label(self) -> str:
        return f"{self.name}#page={self.pages[0]}-{self.pages[1]}" if self.pages else self.name


class Digest(Struct, frozen=True):
    sha256: str
    size: int


class Task(Struct, frozen=True, omit_defaults=True, kw_only=True):
    id: str
    prompt: str
    file: str = ""
    """The task file, relative and with forward slashes."""
    line: int = 0
    system: str | None = None
    media: tuple[Media, ...] = ()
    expected: Any = None
    options: tuple[str, ...] = ()
    scoring: dict[str, Any] = {}
    """Empty for an unscored task. Otherwise `type` is set, and a `schema` is inline."""
    rubric: str | None = None
    """What a judge grades the answer by."""
    tags: tuple[str, ...] = ()
    min_score: float | None = None
    max_tokens: int | None = None
    metadata: dict[str, Any] = {}

    @property
    def key(self) -> str:
        return task_key(self.file, self.id)

    @property
    def group(self) -> str:
        """Shared by tasks that show the same media. A task with none is a group of its own."""
        return "\n".join(media.label for media in self.media) or self.key


def task_key(file: str, task_id: str) -> str:
    return f"{file}::{task_id}"


def tag_name(text: str) -> str:
    """A tag as markers, gates and summaries spell it."""
    return re.sub(r"\W", "_", text.strip().lower())

"""Typed fields out of what a user wrote, with errors that say how to mend it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from pytest_vlm.core.errors import TaskError, suggest
from pytest_vlm.core.exchange import Frame
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import Scorer, expected_texts

S = TypeVar("S", bound=Struct)

_KINDS = {
    "str": "a text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_suggest = lru_cache(maxsize=256)(suggest)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """A task's `scoring`. Each scorer with settings of its own has a subclass."""

    type: str


class TextScorer(Scorer):
    """A scorer with no settings, whose `expected` is one text or several."""

    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        settings_of(task, Settings)
        expected_texts(task)
        return task

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str | None:
        return expected_texts(task)[0]


def settings_of(task: Task, shape: type[S]) -> S:
    return convert(task.scoring, shape, f"{task.scoring['type']} setting")


def convert(fields: Mapping[str, Any], shape: type[S], noun: str) -> S:
    try:
        return msgspec.convert(fields, shape)
    except msgspec.ValidationError as error:
        problems = unknown_names(fields, shape, noun) or [_reworded(str(error), noun)]
        raise TaskError(*problems) from None


def unknown_names(names: Iterable[str], shape: type[Struct], noun: str) -> list[str]:
    known = shape.__struct_fields__
    return [
        f"unknown {noun} {name!r}: {_suggest(str(name), known)}"
        for name in names
        if name not in known
    ]


def _reworded(message: str, noun: str) -> str:
    what, _, path = message.partition(" - at `$.")
    if missing := re.fullmatch(r"Object missing required field (`.+`)", what):
        return f"the {noun} {missing[1]} is missing: add it"
    what = re.sub(r"`([a-z| ]+)`", _kinds, what).replace("Expected", "must be")
    return f"the {noun} `{path} {what.replace(', got', ', not')}" if path else what


def _kinds(match: re.Match[str]) -> str:
    names = [name for name in match[1].split(" | ") if name != "null"] or ["null"]
    if "float" in names and "int" in names:
        names.remove("int")
    return " or ".join(_KINDS.get(name, name) for name in names)

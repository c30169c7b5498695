"""Typed fields out of what a user wrote, with errors that say how to mend it."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Struct

from pytest_vlm.core.errors import TaskError, suggest
from pytest_vlm.core.exchange import Frame
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import Scorer, expected_texts
from pytest_vlm.scoring.text import quoted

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


def convert(
    fields: Mapping[str, Any], shape: type[S], noun: str, remedy: Callable[[str], str] | None = None
) -> S:
    """`remedy` says what to do about an unknown name, in place of the nearest known one."""
    try:
        return msgspec.convert(fields, shape)
    except msgspec.ValidationError as error:
        known = shape.__struct_fields__
        problems = [
            f"unknown {noun} {quoted(name)}: {remedy(name) if remedy else _nearest(name, known)}"
            for name in map(str, fields)
            if name not in known
        ]
        raise TaskError(*problems or [_reworded(str(error), shape, noun)]) from None


@lru_cache(maxsize=256)
def _nearest(name: str, known: tuple[str, ...]) -> str:
    return (
        "remove it, as this scorer has no settings" if known == ("type",) else suggest(name, known)
    )


def _reworded(message: str, shape: type[Struct], noun: str) -> str:
    what, _, path = message.removesuffix("`").partition(" - at `$.")
    if missing := re.fullmatch(r"Object missing required field `(.+)", what):
        return f"the {noun} `{missing[1]}` is missing: add it"
    if what.startswith("Invalid enum"):
        kind = get_type_hints(shape)[path]
        literals = (part for part in (kind, *get_args(kind)) if get_origin(part) is Literal)
        what = f"must be {' or '.join(map(json.dumps, get_args(next(literals))))}"
    elif " of length >= 1" in what or " matching regex" in what:
        what = "must not be empty"
    if re.search(r"\bint\b.*, got `float`", what):
        what = what.replace("`float`", "a number with a decimal point")
    what = re.sub(r"`([a-z| ]+)`", _kinds, what).replace("Expected", "must be")
    return f"the {noun} `{path}` {what.replace(', got', ', not')}" if path else what


def _kinds(match: re.Match[str]) -> str:
    names = [name for name in match[1].split(" | ") if name != "null"] or ["null"]
    if "float" in names and "int" in names:
        names.remove("int")
    return " or ".join(_KINDS.get(name, name) for name in names)

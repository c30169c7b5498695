"""The fields of a task line, as they are written."""

import hashlib
from collections.abc import Mapping
from pathlib import PurePath
from string import ascii_uppercase
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from pytest_vlm.core.candidate import Positive
from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.base import as_text
from pytest_vlm.scoring.settings import convert, unknown_names
from pytest_vlm.tasks.oml import from_oml

Scalar = str | int | float | bool

# What other harnesses call our fields.
_OUR_NAMES = {
    **dict.fromkeys(["question", "input", "query", "text", "instruction"], "prompt"),
    **dict.fromkeys(["image", "images", "image_path", "image_url", "video", "pdf"], "media"),
    **dict.fromkeys(["file", "files", "path", "url"], "media"),
    **dict.fromkeys(["answer", "answers", "target", "label", "ground_truth", "gt"], "expected"),
    **dict.fromkeys(["scorer", "type", "metric", "score"], "scoring"),
    "choices": "options",
    "category": "tags",
    "name": "id",
}
_SCORING_SETTINGS = ("schema", "rules", "abs_tol", "rel_tol", "pattern", "groups", "iou", "scale")


class Fields(Struct, frozen=True, forbid_unknown_fields=True):
    id: str | int | None = None
    prompt: str | None = None
    system: str | None = None
    media: str | list[str] | None = None
    expected: Any = None
    options: list[Scalar] | dict[str, Scalar] | None = None
    scoring: str | dict[str, Any] | None = None
    rubric: str | None = None
    tags: str | list[str | int] | None = None
    min_score: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Positive | None = None
    metadata: dict[str, Any] | None = None

    @property
    def references(self) -> list[str]:
        return (
            [self.media] if isinstance(self.media, str) and self.media else list(self.media or ())
        )

    @property
    def option_texts(self) -> tuple[str, ...]:
        options = self.options or []
        if isinstance(options, dict):
            if not ascii_uppercase.startswith("".join(options).upper()):
                raise TaskError("`options` are lettered A, B, C in order: give them as a list")
            options = list(options.values())
        return tuple(map(as_text, options))

    @property
    def task_id(self) -> str:
        """The line's own, or a digest of its question and media."""
        if self.id is not None:
            return str(self.id)
        asked = (self.prompt, self.system, self.option_texts, self.references)
        return hashlib.sha256(msgspec.json.encode(asked)).hexdigest()[:12]


def read_fields(line: Mapping[str, Any]) -> Fields:
    try:
        return msgspec.convert(line, Fields)
    except msgspec.ValidationError:
        if problems := unknown_fields(line):
            raise TaskError(*problems) from None
        return convert(line, Fields, "field")


def unknown_fields(line: Mapping[str, Any]) -> list[str]:
    problems = []
    for name in line:
        if ours := _OUR_NAMES.get(str(name).lower()):
            problems.append(f"unknown field {name!r}: did you mean '{ours}'?")
        elif name in _SCORING_SETTINGS:
            problems.append(f"unknown field {name!r}: move it inside `scoring`")
        else:
            problems += unknown_names([name], Fields, "field")
    return [
        problem.partition("use one of")[0] + "move it inside `metadata`, or remove it"
        if "use one of" in problem
        else problem
        for problem in problems
    ]


def with_defaults(line: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A line's own field wins, whole. Only a `scoring` with no `type` adds to the default one."""
    if "schema_version" in line:
        line = from_oml(line)
    merged = {**defaults, **line}
    own, shared = line.get("scoring"), defaults.get("scoring")
    if isinstance(own, dict) and "type" not in own and isinstance(shared, str | dict):
        merged["scoring"] = {**({"type": shared} if isinstance(shared, str) else shared), **own}
    return merged


def as_json(line: Mapping[str, Any]) -> dict[str, Any]:
    """A line that was made in Python, as it would be read from a file."""
    try:
        plain: dict[str, Any] = msgspec.json.decode(_ENCODER.encode(dict(line)))
    except (TypeError, ValueError, RecursionError) as error:
        raise TaskError(f"a task is a dict of JSON values and paths: {error}") from None
    return plain


def _path_as_text(value: object) -> str:
    if isinstance(value, PurePath):
        return value.as_posix()
    raise TypeError(f"{type(value).__name__} is neither")


_ENCODER = msgspec.json.Encoder(enc_hook=_path_as_text, decimal_format="number")

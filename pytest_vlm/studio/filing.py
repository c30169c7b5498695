"""A question and its confirmed answer, as a line of a task file with its media beside it."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from filecmp import cmp
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import msgspec
from fastapi import HTTPException
from pydantic import BaseModel, Field

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.task import Task, tag_name
from pytest_vlm.studio.bounds import Bounds
from pytest_vlm.studio.question import Question, Text
from pytest_vlm.studio.uploads import Upload
from pytest_vlm.tasks import write_tasks
from pytest_vlm.tasks.discovery import is_task_file
from pytest_vlm.tasks.jsonl import read_objects
from pytest_vlm.tasks.lines import LineParser

Scoring = Literal["auto", "exact", "numeric", "keywords", "anls", "cer", "json"]


class Draft(BaseModel):
    candidate: str
    text: Text


class Placed(Question):
    file: str = Field(description="Inside a task folder, such as tasks/receipts.jsonl.")


class Answered(Placed):
    expected: Text
    scoring: Scoring = "auto"
    tags: list[Text] = Field([], max_length=50)
    draft: Draft | None = Field(None, description="What a candidate proposed, if one did.")


def expected_value(text: str, scoring: Scoring) -> Any:
    """What was typed, as the value that its kind of scoring takes."""
    if scoring == "keywords":
        return [word for part in text.replace("\n", ",").split(",") if (word := part.strip())]
    if scoring not in ("auto", "numeric", "json"):
        return text
    # Models fence their JSON, and end a number with a full stop.
    bare = text.removeprefix("```json").strip("`").strip().removesuffix(".")
    with suppress(msgspec.DecodeError, RecursionError):
        value = msgspec.json.decode(bare)
        rows = value if isinstance(value, list) else [value]
        if type(value) in (int, float) and scoring != "json":
            # A code such as 12E3, or one too long for a float, is text.
            if scoring == "numeric" or (len(bare) < 16 and "e" not in bare.lower()):
                return value
        elif scoring == "json" or (scoring == "auto" and any(type(r) is dict for r in rows)):
            return value
    if scoring == "auto":
        return text
    example = "8.37" if scoring == "numeric" else '{"total": 8.37}'
    raise TaskError(f"For {scoring} scoring, write the answer like {example}")


class Filing:
    """One question on its way into one task file."""

    def __init__(self, bounds: Bounds, question: Placed, uploads: Sequence[Upload]) -> None:
        self.bounds, self.question, self.uploads = bounds, question, uploads
        self.path = bounds.writable_task_file(question.file)
        if self.path.exists() and not is_task_file(self.path):
            raise TaskError(f"{question.file} holds something other than tasks: name another file")
        asked = (question.asked, question.options, [upload.sha256 for upload in uploads])
        self.digest = sha256(repr(asked).encode()).hexdigest()[:8]
        self.id = f"{uploads[0].path.stem if uploads else 'text'}-{self.digest}"
        self.defaults: list[dict[str, Any]] = []
        self.duplicate = False
        for number, line in read_objects(self.path) if self.path.exists() else ():
            if isinstance(line, str):
                raise TaskError(f"{question.file}:{number}: {line}")
            if "defaults" in line:
                self.defaults.append(line)
            self.duplicate |= str(line.get("id")).endswith(f"-{self.digest}")

    def line(self, answered: Answered) -> dict[str, Any]:
        text = answered.expected.strip()
        if not text:
            raise TaskError("Type the right answer")
        line: dict[str, Any] = {"id": self.id, "prompt": answered.asked}
        line["media"] = [f"media/{copy.name}" for copy in self._copies()]
        if answered.options:
            line |= {"options": answered.options, "expected": text, "scoring": {"type": "choice"}}
        else:
            line["expected"] = expected_value(text, answered.scoring)
            if answered.scoring != "auto":
                line["scoring"] = {"type": answered.scoring}
        if tags := list(dict.fromkeys(filter(None, map(tag_name, answered.tags)))):
            line["tags"] = tags
        if draft := answered.draft:
            self.bounds.candidates([draft.candidate])
            shared = [each["defaults"].get("metadata") for each in self.defaults]
            line["metadata"] = next(filter(None, reversed(shared)), {}) | {
                "drafted_by": draft.candidate,
                "draft_corrected": draft.text.strip() != text,
            }
        return line

    def task(self, answered: Answered) -> Task:
        """The task as a run will read it, under the file's defaults."""
        root = self.bounds.root
        parser = LineParser(
            answered.file, [self.path.parent, root], root, self.bounds.project.scorers
        )
        for defaults in self.defaults:
            parser.set_defaults(defaults)
        return parser.task(self.line(answered) | {"media": []})

    def save(self, answered: Answered) -> None:
        if self.duplicate:
            raise HTTPException(409, f"{answered.file} already asks this about these pictures")
        self.task(answered)
        line = self.line(answered)
        for upload, copy in zip(self.uploads, self._copies(), strict=True):
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(upload.path, copy)
        write_tasks(self.path, [line], append=True)

    def _copies(self) -> list[Path]:
        """Where each upload goes: under its own name, unless another picture has that."""
        copies: list[Path] = []
        for upload in self.uploads:
            copy = self._inside(self.path.parent / "media" / upload.path.name)
            if copy in copies or (copy.exists() and not cmp(copy, upload.path, shallow=False)):
                copy = self._inside(copy.with_stem(f"{copy.stem}-{upload.sha256[:12]}"))
            copies.append(copy)
        return copies

    def _inside(self, path: Path) -> Path:
        if not self.bounds.among_tasks(path):
            raise HTTPException(403, f"{self.bounds.label(path)} leads out of the task folders")
        return path

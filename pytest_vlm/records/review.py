"""review.jsonl: a person's verdicts, kept beside the records."""

from contextlib import closing
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_vlm.records.layout import REVIEW
from pytest_vlm.records.lines import LineFile, read_lines


class Verdict(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A grade for one candidate's answer, or a pick between two. A later one replaces it."""

    task_file: str
    task_id: str
    candidates: tuple[str, ...]
    """One for a grade, two for a pick."""
    repetition: int = 1
    grade: float | None = None
    """From 0 to 1."""
    winner: str | None = None
    """None in a pick means a tie."""


class Review(Struct, frozen=True):
    verdicts: tuple[Verdict, ...] = ()
    finished: bool = False
    """Until it is, nothing may show the verdicts by candidate."""


class _Entry(Struct, omit_defaults=True):
    verdict: Verdict | None = None
    finished: bool = False


def read_review(folder: Path) -> Review:
    entries = list(read_lines(folder / REVIEW, _Entry))
    verdicts = tuple(entry.verdict for entry in entries if entry.verdict)
    return Review(verdicts, any(entry.finished for entry in entries))


def append_verdict(folder: Path, verdict: Verdict) -> None:
    _append(folder, _Entry(verdict=verdict))


def finish_review(folder: Path) -> None:
    _append(folder, _Entry(finished=True))


def _append(folder: Path, entry: _Entry) -> None:
    with closing(LineFile(folder / REVIEW)) as file:
        file.append(msgspec.json.encode(entry))

"""The names of a run folder's files."""

import hashlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from pytest_vlm.core.task import Media

TASKS = "tasks.jsonl"
SENT = "sent.jsonl"
REVIEW = "review.jsonl"
SUMMARY = "summary.json"
BASELINE = "baseline.json"
BUILD = "build.json"
REPORTS = ("report.html", "report.md", "candidates.csv", "attempts.csv", "comparison.png")
THUMBNAILS = "thumbnails"
LOCK = ".lock"


def thumbnail_paths(folder: Path, media: Media) -> Iterator[Path]:
    """Where the first, second and every further picture of `media` would be kept."""
    stem = hashlib.sha256(media.label.encode()).hexdigest()[:16]
    return (folder / THUMBNAILS / f"{stem}-{index}.jpg" for index in count())

"""A run at a glance, from its manifest and stored summary, without reading its records."""

from contextlib import suppress
from pathlib import Path

import msgspec
from fastapi import HTTPException
from pydantic import BaseModel

from pytest_vlm.core.errors import VlmError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.records import read_manifest
from pytest_vlm.records.layout import SUMMARY
from pytest_vlm.studio.workbench import LIVE, State, Workbench


class Listed(BaseModel):
    name: str
    state: State
    created: str = ""
    tasks: int = 0
    scores: dict[str, float | None] = {}
    mocks: list[str] = []
    recommended: str | None = None
    gates_failed: int = 0
    problem: str | None = None


class _Part(msgspec.Struct):
    score: float | None = None
    status: str = ""


class _Headline(msgspec.Struct):
    """The little of summary.json that a list shows."""

    candidates: dict[str, _Part]
    gates: list[_Part]
    recommended: str | None
    tasks: int


def listed(bench: Workbench, name: str) -> Listed:
    try:
        entry = Listed(name=name, state=bench.state(name))
        folder = bench.bounds.run_path(name)
        if is_run_folder(folder):
            manifest = read_manifest(folder)
            entry.created, entry.scores = manifest.created, dict.fromkeys(manifest.candidates)
            entry.mocks = [n for n, its in manifest.candidates.items() if its.kind == "mock"]
            if entry.state not in LIVE:
                _add_headline(entry, folder)
    except HTTPException as error:
        return Listed(name=name, state="failed", problem=error.detail)
    except (VlmError, OSError) as error:
        return Listed(name=name, state="failed", problem=str(error))
    return entry


def _add_headline(entry: Listed, folder: Path) -> None:
    with suppress(FileNotFoundError, msgspec.DecodeError):  # a killed run has no summary yet
        headline = msgspec.json.decode((folder / SUMMARY).read_bytes(), type=_Headline)
        entry.tasks, entry.recommended = headline.tasks, headline.recommended
        # Part of a run would pass for the whole: only its report says how much is missing.
        if entry.state == "complete":
            entry.scores = {name: part.score for name, part in headline.candidates.items()}
            entry.gates_failed = sum(gate.status == "failed" for gate in headline.gates)

"""Listing, starting, stopping and resuming runs."""

import asyncio
from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec
from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from pytest_vlm.core.errors import VlmError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.records import Run, find_runs, read_manifest
from pytest_vlm.records.layout import SUMMARY
from pytest_vlm.studio.launcher import FROM_TERMINAL, RunOrder
from pytest_vlm.studio.library import DOWNLOADS
from pytest_vlm.studio.workbench import LIVE, Bench, State, Workbench

router = APIRouter(prefix="/api", tags=["runs"])


class Listed(BaseModel):
    name: str
    state: State
    created: str = ""
    tasks: int = 0
    scores: dict[str, float | None] = {}
    recommended: str | None = None
    gates_failed: int = 0
    problem: str | None = None


class Opened(BaseModel):
    name: str
    state: State
    command: str | None = Field(description="Known for the runs that Studio started.")
    planned: dict[str, int] = Field(description="Answers by candidate, until it is complete.")
    can_stop: bool
    can_resume: bool
    problem: str | None
    output: str | None = Field(description="The end of what pytest printed, if it ended early.")
    exports: list[str]


class _Part(msgspec.Struct):
    score: float | None = None
    status: str = ""


class _Headline(msgspec.Struct):
    """The little of summary.json that a list shows."""

    candidates: dict[str, _Part]
    gates: list[_Part]
    recommended: str | None
    tasks: int


@router.get("/runs")
def runs(bench: Bench) -> list[Listed]:
    """The project's runs, newest first."""
    launcher = bench.launcher
    starting = [name for name in list(launcher.processes) if launcher.alive(name)]
    names = dict.fromkeys([*starting, *(path.name for path in find_runs(bench.bounds.runs_folder))])
    return [_listed(bench, name) for name in names]


def _listed(bench: Workbench, name: str) -> Listed:
    try:
        listed = Listed(name=name, state=bench.state(name))
        folder = bench.bounds.run_path(name)
        if is_run_folder(folder):
            manifest = read_manifest(folder)
            listed.created, listed.scores = manifest.created, dict.fromkeys(manifest.candidates)
            if listed.state not in LIVE:
                _add_headline(listed, folder)
    except HTTPException as error:
        return Listed(name=name, state="failed", problem=error.detail)
    except (VlmError, OSError) as error:
        return Listed(name=name, state="failed", problem=str(error))
    return listed


def _add_headline(listed: Listed, folder: Path) -> None:
    with suppress(FileNotFoundError, msgspec.DecodeError):  # a killed run has no summary yet
        headline = msgspec.json.decode((folder / SUMMARY).read_bytes(), type=_Headline)
        listed.tasks, listed.recommended = headline.tasks, headline.recommended
        # Part of a run would pass for the whole: only its report says how much is missing.
        if listed.state == "complete":
            listed.scores = {name: part.score for name, part in headline.candidates.items()}
            listed.gates_failed = sum(gate.status == "failed" for gate in headline.gates)


@router.get("/runs/{name}")
def run(bench: Bench, name: str) -> Opened:
    """Where a run stands, and what can be done with it."""
    state, launcher = bench.state(name), bench.launcher
    launch = launcher.launch(name)
    unfinished = state != "complete" and is_run_folder(bench.bounds.run_path(name))
    ended_early = state in ("stopped", "failed")
    return Opened(
        name=name,
        state=state,
        command=launch and launch.command,
        planned=_planned(bench.library.run(name)) if unfinished else {},
        can_stop=launcher.alive(name) and state != "stopping",
        can_resume=ended_early and launch is not None,
        problem=_why_ended(bench, name, state) if ended_early else None,
        output=launcher.output(name) if ended_early else None,
        exports=list(DOWNLOADS),
    )


def _planned(run: Run) -> dict[str, int]:
    slots = [*run.counted, *run.missing()]
    counts = Counter(slot.candidate for slot in slots if slot.phase == "measure")
    return {name: counts[name] for name in run.manifest.candidates}


def _why_ended(bench: Workbench, name: str, state: State) -> str:
    if state == "failed":
        return "pytest ended before it asked anything."
    process = bench.launcher.processes.get(name)
    if process and process.returncode == 4:
        return "pytest refused to resume this run. What it printed says why."
    why = read_manifest(bench.bounds.run_folder(name)).stopped
    problem = f"This run is incomplete: {why}." if why else "This run is incomplete."
    return problem if bench.launcher.launch(name) else f"{problem} {FROM_TERMINAL}"


@router.post("/runs", status_code=201)
async def start(bench: Bench, order: RunOrder) -> Opened:
    """Start `pytest` on task files and candidates that /api/project offers."""
    name = await asyncio.to_thread(bench.launcher.start, order)
    await bench.unload()
    return await asyncio.to_thread(run, bench, name)


@router.post("/example", status_code=201)
def example(bench: Bench) -> Opened:
    """Run the replayed example, which needs no model and no key."""
    return run(bench, bench.launcher.start(None))


@router.post("/runs/{name}/stop")
def stop(bench: Bench, name: str) -> Opened:
    """Interrupt a run that this Studio started, as Ctrl-C would."""
    bench.launcher.stop(name)
    return run(bench, name)


@router.post("/runs/{name}/resume")
async def resume(bench: Bench, name: str) -> Opened:
    """Go on with a run that Studio started and that ended early."""
    if (state := await asyncio.to_thread(bench.state, name)) not in ("stopped", "failed"):
        raise HTTPException(409, f"{name} is {state}, so there is nothing to resume")
    await asyncio.to_thread(bench.launcher.resume, name)
    await bench.unload()
    return await asyncio.to_thread(run, bench, name)

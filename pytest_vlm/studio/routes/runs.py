"""Listing, starting, stopping and resuming runs."""

import asyncio
import re
from collections import Counter

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.records import Run, find_runs, read_manifest
from pytest_vlm.studio.launcher import FROM_TERMINAL, NewBudget, RunOrder
from pytest_vlm.studio.library import DOWNLOADS
from pytest_vlm.studio.listing import Listed, listed
from pytest_vlm.studio.workbench import Bench, State, Workbench

# What pytest says of a usage error or a file that it can't collect, up to its next heading.
REFUSAL = re.compile(r"^(?:ERROR: |_+ ERROR collecting [^\n]*\n)(.+?)(?=^=+ |\Z)", re.M | re.S)

router = APIRouter(prefix="/api", tags=["runs"])


class Opened(BaseModel):
    name: str
    state: State
    command: str | None = Field(description="Known for the runs that Studio started.")
    planned: dict[str, int] = Field(description="Answers by candidate, until it is complete.")
    can_stop: bool
    can_resume: bool
    budget: float | None = Field(description="In USD, if Studio started it with one.")
    problem: str | None
    output: str | None = Field(description="The end of what pytest printed, if it ended early.")
    exports: list[str]
    headline: Listed


@router.get("/runs")
def runs(bench: Bench) -> list[Listed]:
    """The project's runs, newest first."""
    launcher = bench.launcher
    starting = [name for name in list(launcher.processes) if launcher.alive(name)]
    names = dict.fromkeys([*starting, *(path.name for path in find_runs(bench.bounds.runs_folder))])
    return [listed(bench, name) for name in names]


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
        command=launch.command if launch else None,
        planned=_planned(bench.library.run(name)) if unfinished else {},
        can_stop=launcher.alive(name) and state != "stopping",
        can_resume=ended_early and launch is not None,
        budget=launch.order.budget if launch and launch.order else None,
        problem=_why_ended(bench, name, state) if ended_early else None,
        output=launcher.output(name) if ended_early else None,
        exports=list(DOWNLOADS),
        headline=listed(bench, name),
    )


def _planned(run: Run) -> dict[str, int]:
    slots = [*run.counted, *run.missing()]
    counts = Counter(slot.candidate for slot in slots if slot.phase == "measure")
    return {name: counts[name] for name in run.manifest.candidates}


def _why_ended(bench: Workbench, name: str, state: State) -> str:
    refusal = REFUSAL.search(bench.launcher.output(name) or "")
    if state == "failed":
        return refusal[1].strip() if refusal else "pytest ended before it asked anything."
    process = bench.launcher.processes.get(name)
    if refusal and process and process.returncode == UsageError.exit_code:
        return refusal[1].strip()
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
async def resume(bench: Bench, name: str, new: NewBudget | None = None) -> Opened:
    """Go on with a run that Studio started and that ended early, on its budget or a new one."""
    if (state := await asyncio.to_thread(bench.state, name)) not in ("stopped", "failed"):
        raise HTTPException(409, f"{name} is {state}, so there is nothing to resume")
    await asyncio.to_thread(bench.launcher.resume, name, new)
    await bench.unload()
    return await asyncio.to_thread(run, bench, name)

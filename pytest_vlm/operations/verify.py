"""Is a run folder as it was written, and is its grid whole?"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from pytest_vlm.analysis import summarize
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.core.record import Slot
from pytest_vlm.core.task import task_key
from pytest_vlm.records import (
    Run,
    integrity_problems,
    is_running,
    planned_slots,
    read_manifest,
    read_run,
)
from pytest_vlm.records.build import built_files
from pytest_vlm.records.layout import BUILD, SUMMARY
from pytest_vlm.records.reader import file_sha256


class _Scored(msgspec.Struct):
    score: float | None


class _Judged(msgspec.Struct):
    name: str
    status: str


class _Findings(msgspec.Struct):
    """The part of summary.json that people act on."""

    candidates: dict[str, _Scored]
    gates: list[_Judged]
    recommended: str | None


def verify(path: Path) -> list[str]:
    """Each thing that is wrong with it. Raises UsageError if it is no run folder at all."""
    if not is_run_folder(path):
        read_manifest(path)
    problems = []
    try:
        problems += integrity_problems(path)
        run = read_run(path)
    except UsageError as damage:
        return [*problems, str(damage)]
    if is_running(path):
        return [*problems, "it is still running: verify it once it has ended"]
    if not (run.manifest.records_sha256 and run.manifest.tasks_sha256):
        problems.append("it has no digests, as the run never ended: finish it with --vlm-resume")
    return [*problems, *_grid_problems(run), *_built_problems(run, path)]


def _grid_problems(run: Run) -> Iterator[str]:
    manifest = run.manifest
    if missing := run.missing():
        yield f"it is incomplete, with no result for {_named(missing)}: use --vlm-resume"
    elif not manifest.complete:
        yield f"it is marked incomplete ({manifest.stopped or 'it never ended'}): use --vlm-resume"
    planned = {
        slot
        for task in run.tasks.values()
        for name in manifest.candidates
        for slot in planned_slots(task, name, manifest.options)
    }
    results = [r for r in run.records if r.final and r.phase == "measure"]
    # A comparison plans for the fewest repetitions among its runs, and keeps them all.
    if strays := [r.slot for r in results if r.repetition == 1 and r.slot not in planned]:
        yield f"it has results outside its grid: {_named(strays)}"
    answered = Counter(record.slot for record in results if record.status == "ok")
    if repeated := [slot for slot, times in answered.items() if times > 1]:
        yield f"it has more than one answer for {_named(repeated)}"


def _named(slots: list[Slot]) -> str:
    names = (f"{task_key(slot.task_file, slot.task_id)}[{slot.candidate}]" for slot in slots)
    return f"{count(len(slots), 'item')} ({listing(list(dict.fromkeys(names)), 3)})"


def _built_problems(run: Run, path: Path) -> Iterator[str]:
    remedy = "rebuild it with `pytest-vlm report`"
    try:
        for name, digest in built_files(path).items():
            file = (path / name).resolve()
            inside = file.is_relative_to(path.resolve())
            # Reports can be rebuilt, so a folder may be kept without them.
            if inside and file.is_file() and file_sha256(file) != digest:
                yield f"{name} doesn't have the digest that {BUILD} gives for it: {remedy}"
        if (path / SUMMARY).exists():
            stated = msgspec.json.decode((path / SUMMARY).read_bytes(), type=_Findings)
            if stated != msgspec.convert(
                summarize(run, hooks_from()), _Findings, from_attributes=True
            ):
                yield f"{SUMMARY} has other scores or verdicts than the records give: {remedy}"
    except ValueError as error:
        yield f"{SUMMARY} or {BUILD} is damaged ({error}): {remedy}"

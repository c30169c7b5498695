"""One import, from the source to the written file. If it is refused, nothing is written."""

import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

from pytest_vlm.core.errors import TaskError, UsageError
from pytest_vlm.scoring import Scorers
from pytest_vlm.tasks.fields import as_json
from pytest_vlm.tasks.importers.columns import Columns, choose_columns
from pytest_vlm.tasks.importers.delimited import check_encoding
from pytest_vlm.tasks.importers.finder import Finder
from pytest_vlm.tasks.importers.options import ImportOptions
from pytest_vlm.tasks.importers.rows import Draft, Drafter
from pytest_vlm.tasks.importers.sources import read_source
from pytest_vlm.tasks.importers.table import refuse_any, some
from pytest_vlm.tasks.lines import LineParser
from pytest_vlm.tasks.writer import write_tasks


class Imported(Struct, frozen=True):
    path: Path
    tasks: int
    source: str
    columns: Columns
    prompt: str | None
    """The one that all tasks share."""
    scorers: list[str]
    first_expected: Any
    notes: list[str]


def import_tasks(source: Path, folder: Path, scorers: Scorers, options: ImportOptions) -> Imported:
    """Write `source` as a task file, by default in `folder`. Files on disk stay where they are."""
    check_encoding(options.encoding)
    path = _task_file(source, folder, options)
    try:
        with TemporaryDirectory(prefix="pytest-vlm-", ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()
            table, finder = read_source(source, scratch, options)
            if not table.rows:
                raise TaskError(f"{table.name} has no rows under its header: add one for each task")
            columns = choose_columns(table, finder, options)
            drafter = Drafter(table, columns, finder, options, source.name)
            drafts = drafter.drafts()
            defaults = drafter.defaults(drafts)
            types = _check(drafts, defaults, scorers, scratch)
            notes = drafter.notes + ([] if options.limit else _unused(finder, drafts, source))
            _write(path, defaults, drafts, scratch, options.overwrite)
    except OSError as error:
        raise UsageError(f"can't import {source}: {error}") from None
    first = drafts[0].line.get("expected")
    prompt = defaults.get("prompt")
    return Imported(path, len(drafts), table.name, columns, prompt, types, first, notes)


def _task_file(source: Path, folder: Path, options: ImportOptions) -> Path:
    name = source.resolve().name if source.is_dir() else source.stem
    name = re.sub(r"[^\w.-]+", "-", name).strip("-.") or "imported"
    out = options.out or folder
    path = out if out.suffix.lower() == ".jsonl" else out / f"{name}.jsonl"
    if path.exists() and not options.overwrite:
        raise UsageError(f"{path} exists: give another --out, or replace it with --overwrite")
    return path


def _check(
    drafts: list[Draft], defaults: dict[str, Any], scorers: Scorers, scratch: Path
) -> list[str]:
    """Read the lines as a run would, so that a problem names the source's row. Gives scorers."""
    parser = LineParser("", [scratch], scratch, scorers)
    parser.set_defaults({"defaults": defaults})
    types: dict[str, None] = {}
    problems: list[str] = []
    for number, draft in enumerate(drafts):
        media = [f"{target}{pages}" for target, pages in draft.media]
        try:
            task = parser.task(as_json({**draft.line, "media": media}), number)
            types[task.scoring.get("type", "none")] = None
        except TaskError as error:
            problems += (f"{draft.place}: {problem}" for problem in error.problems)
    refuse_any(problems)
    return list(types)


def _unused(finder: Finder, drafts: list[Draft], source: Path) -> list[str]:
    """A sheet may stand among any files, but a folder's pictures were meant to be asked about."""
    if source.is_file() and source.suffix.lower() != ".zip":
        return []
    used = {reference.target for draft in drafts for reference in draft.media}
    unused = [finder.label(path) for path in finder.media if path not in used]
    return [f"In no task: {some(unused)}"] if unused else []


def _write(
    path: Path, defaults: dict[str, Any], drafts: list[Draft], scratch: Path, overwrite: bool
) -> None:
    folder = path.parent.resolve()
    own_media = folder / f"{path.stem}-media"
    moves = {
        target: own_media.joinpath(*target.relative_to(scratch).parts[1:])
        for draft in drafts
        for target, _ in draft.media
        if isinstance(target, Path) and target.is_relative_to(scratch)
    }
    if not overwrite and (taken := next(filter(Path.exists, moves.values()), None)):
        raise UsageError(f"{taken} exists: give another --out, or replace it with --overwrite")
    for unpacked, kept in moves.items():
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(unpacked, kept)

    def reference(target: Path | str) -> str:
        if isinstance(target, str):
            return target
        target = moves.get(target, target)
        same_drive = target.anchor == folder.anchor
        return (Path(os.path.relpath(target, folder)) if same_drive else target).as_posix()

    lines: list[dict[str, Any]] = [{"defaults": defaults}] if defaults else []
    for draft in drafts:
        media = [reference(target) + pages for target, pages in draft.media]
        lines.append({"media": media, **draft.line} if media else draft.line)
    write_tasks(path, lines)

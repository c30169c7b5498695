"""Scoring stored responses again, by corrected tasks or scorers, without a model."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from pytest_vlm.analysis.pairing import pair_by
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.core.errors import Failure, UsageError
from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Media, Task
from pytest_vlm.media import MediaStore
from pytest_vlm.operations.deriving import read_source
from pytest_vlm.records import Run
from pytest_vlm.running import Project
from pytest_vlm.running.privacy import public_text
from pytest_vlm.scoring import Scorers
from pytest_vlm.tasks import TaskFile

_REPLY_FIELDS = [name for name in Reply.__struct_fields__ if name in Record.__struct_fields__]
_RULES: tuple[Callable[[Task], Hashable], ...] = (
    lambda task: task.id,  # a corrected copy, under another name
    lambda task: (task.prompt, *(media.label for media in task.media)),  # an id that was edited
    # A default id, which an edited prompt changes.
    lambda task: (task.file, task.line, repr(task.expected)),
)


@dataclass
class Corrections:
    tasks: dict[str, Task] = field(default_factory=dict)
    """What to score by, under the keys that the records have."""
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unasked: list[str] = field(default_factory=list)


def rescore(path: Path, task_paths: Sequence[Path], project: Project, allow_changed: bool) -> Run:
    """With no `task_paths`, the run's own task files are read again where they still exist."""
    run = read_source(path)
    own = [project.root / name for name in run.manifest.task_files]
    paths = task_paths or [file for file in own if file.is_file()]
    files = project.tasks(paths) if paths else []
    corrections = _corrections(run, files, project.scorers)
    if corrections.changed and not allow_changed:
        lines = "\n  ".join(corrections.changed[:20])
        raise UsageError(
            f"{count(len(corrections.changed), 'task')} would now be asked differently, so the "
            f"stored responses answer something else:\n  {lines}\n"
            "Run those again, or add --allow-changed to score the responses anyway."
        )
    tasks = corrections.tasks
    records = [
        _rescored(record, tasks[record.key], project.scorers) if record.key in tasks else record
        for record in run.records
        if record.key in tasks or record.key not in run.tasks
    ]
    rescored = Run(run.manifest, tasks, records, run.review, run.baseline)
    manifest = run.manifest
    manifest.task_files |= {f.name: f.digest for f in files if f.name in manifest.task_files}
    manifest.known_tags = sorted({*manifest.known_tags, *(t for k in tasks for t in tasks[k].tags)})
    manifest.population -= len(corrections.removed)
    manifest.notes += _notes(run, rescored, corrections, files)
    return rescored


def _corrections(run: Run, files: Sequence[TaskFile], scorers: Scorers) -> Corrections:
    current = [task for file in files for task in file.tasks]
    given = {file.name for file in files}
    matches = _match(run, current, given)
    if current and run.tasks and not matches:
        raise UsageError(f"None of these tasks is in {run.path}: give the files that it ran.")
    matched = {task.key for task in matches.values()}
    corrections = Corrections()
    if len(run.tasks) == run.manifest.population:
        corrections.unasked = [task.key for task in current if task.key not in matched]
    with MediaStore() as store:
        for key, old in run.tasks.items():
            new = matches.get(key)
            if new is None and old.file in given:
                corrections.removed.append(key)
                continue
            if new and (what := _changes(old, new, run, scorers, store)):
                corrections.changed.append(f"{key}: its {' and '.join(what)} changed")
            # What was asked stays on record as it was asked.
            corrections.tasks[key] = replace(
                new or old,
                id=old.id,
                file=old.file,
                prompt=old.prompt,
                system=old.system,
                media=old.media,
                max_tokens=old.max_tokens,
            )
    return corrections


def _match(run: Run, current: Sequence[Task], given: set[str]) -> dict[str, Task]:
    """Ids repeat from file to file, so one of the run's own files answers for itself alone."""
    own = given & run.manifest.task_files.keys()

    def within_file(rule: Callable[[Task], Hashable]) -> Callable[[Task], Hashable]:
        return lambda task: (task.file if task.file in own else None, rule(task))

    by_key = {task.key: task for task in current}
    pairs = pair_by(run.tasks, by_key, *map(within_file, _RULES))
    return {old: by_key[new] for old, new in pairs.items()}


def _changes(old: Task, new: Task, run: Run, scorers: Scorers, store: MediaStore) -> list[str]:
    def same(was: Media, now: Media) -> bool:
        digest = run.manifest.media.get(was.name)
        if was.pages != now.pages:
            return False
        # A URL isn't fetched again, and media that couldn't be read gave no response.
        if digest is None or now.location.startswith(("http://", "https://")):
            return was.name == now.name
        try:
            return store.digest(now) == digest
        except Failure:
            return False

    # An instruction that a scorer adds for itself, such as how to answer, isn't the question.
    asked = [(t.prompt, t.system, t.options, t.scoring.get("schema")) for t in (old, new)]
    question = asked[0] != asked[1] and (
        old.system != new.system or scorers.question(old) != scorers.question(new)
    )
    media = len(old.media) != len(new.media) or not all(map(same, old.media, new.media))
    return ["question"] * question + ["media"] * media


def _rescored(record: Record, task: Task, scorers: Scorers) -> Record:
    if record.phase not in ("measure", "perturbed", "time_sample"):
        return record
    if record.status in ("ok", "scoring_error"):
        reply = Reply(record.response or "", **{n: getattr(record, n) for n in _REPLY_FIELDS})
        try:
            score = scorers.score(task, reply)
        except Failure as failure:
            record = replace(record, status=failure.kind, error=public_text(str(failure)))
        else:
            return replace(
                record,
                status="ok",
                error=None,
                score=score.value,
                outcome=score.outcome,
                details=score.details,
                metadata=task.metadata,
            )
    return replace(record, score=0.0 if task.scoring else None, outcome="error", details={})


def _notes(
    before: Run, after: Run, corrections: Corrections, files: Sequence[TaskFile]
) -> Iterator[str]:
    moved = {
        record.key: None
        for slot, record in after.counted.items()
        if slot.phase == "measure" and record.score != before.counted[slot].score
    }
    source = listing([file.name for file in files]) or "the tasks that the run kept"
    changes = f"{count(len(moved), 'task')} changed score" + (
        f" ({listing([*moved])})" * bool(moved)
    )
    yield f"Rescored by {source}: {changes}."
    lists = {
        "Scored although they would now be asked differently": corrections.changed,
        "Left out, being no longer in their files": corrections.removed,
        "Not in the run, so not scored": corrections.unasked,
    }
    yield from (f"{label}: {listing(keys)}." for label, keys in lists.items() if keys)
    if before.manifest.options.judge:
        yield "The judge's grades are those of the original run."

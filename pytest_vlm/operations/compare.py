"""Joining runs from different days and machines, on the tasks that they share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from pytest_vlm.analysis.answers import skipped_tasks
from pytest_vlm.analysis.pairing import fingerprints, pair_tasks
from pytest_vlm.analysis.summarize import as_pilot
from pytest_vlm.analysis.timing import TIMED_ON, timed_on
from pytest_vlm.analysis.wording import count
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Task, task_key
from pytest_vlm.operations.deriving import shared_environment
from pytest_vlm.records import CandidateEntry, Run, integrity_problems, read_run


def join_runs(paths: Sequence[Path]) -> Run:
    """One run with every run's candidates, and the first run's tasks that all of them answered."""
    folders = [path.resolve() for path in paths]
    if len(set(folders)) < max(2, len(folders)):
        raise UsageError("Give two or more different run folders; `report` shows a single one.")
    runs = [read_run(path) for path in paths]
    first, labels = runs[0], _labels(folders)
    keys = [_counterparts(first, run) for run in runs]
    tasks = {key: task for key, task in first.tasks.items() if all(key in its for its in keys)}
    if not tasks:
        raise UsageError(
            "These runs have no answered task in common. Tasks are the same if their media, "
            "expected answers and scoring are; `pytest-vlm rescore` brings an older run up to date."
        )

    taken = Counter(name for run in runs for name in run.manifest.candidates)
    candidates: dict[str, CandidateEntry] = {}
    records: list[Record] = []
    unselected = {}
    for run, label, its in zip(runs, labels, keys, strict=True):
        names = {n: f"{n}@{label}" if taken[n] > 1 else n for n in run.manifest.candidates}
        shared = {its[key]: task for key, task in tasks.items()}
        candidates |= {new: _entry(run, old, new, label) for old, new in names.items()}
        records += _renamed(run.records, names, shared)
        for old, left_out in run.manifest.unselected.items():
            unselected[names[old]] = [shared[key].key for key in left_out if key in shared]

    manifests = [run.manifest for run in runs]
    options = replace(
        first.manifest.options,
        repetitions=min(manifest.options.repetitions for manifest in manifests),
        gates=tuple(dict.fromkeys(gate for each in manifests for gate in each.options.gates)),
        review=any(run.manifest.options.review and not run.review.finished for run in runs),
        perturb=(),
        sample=None,
        shard=None,
        judge=None,
    )
    parts = [f"in {n}, {m.subset}" for n, m in zip(labels, manifests, strict=True) if m.subset]
    manifest = replace(
        first.manifest,
        complete=all(each.complete for each in manifests),
        stopped=None,
        subset="; ".join(parts) or None,
        wall_seconds=sum(each.wall_seconds for each in manifests),
        options=options,
        candidates=candidates,
        known_tags=sorted({tag for each in manifests for tag in each.known_tags}),
        population=len(tasks),
        unselected=unselected,
        environment=shared_environment([each.environment for each in manifests]),
        notes=list(_notes(runs, labels, keys, tasks)),
    )
    return Run(manifest, tasks, records)


def _labels(folders: Sequence[Path]) -> list[str]:
    """The shortest ends of their paths that tell the folders apart."""
    for depth in range(1, max(len(folder.parts) for folder in folders)):
        labels = ["/".join(folder.parts[1:][-depth:]) for folder in folders]
        if len(set(labels)) == len(folders):
            return labels
    return [str(number) for number, _ in enumerate(folders, 1)]


def _counterparts(first: Run, run: Run) -> dict[str, str]:
    """The first run's keys to this run's, for the tasks that are the same and have a result."""
    marks, theirs = fingerprints(first), fingerprints(run)
    unanswered = skipped_tasks(run) | {
        task_key(slot.task_file, slot.task_id) for slot in run.missing() if slot.phase == "measure"
    }
    return {
        key: other
        for key, other in pair_tasks(marks, theirs).items()
        if marks[key].subject == theirs[other].subject
        and first.tasks[key].scoring == run.tasks[other].scoring
        and other not in unanswered
    }


def _entry(run: Run, old: str, new: str, label: str) -> CandidateEntry:
    entry, hardware = run.manifest.candidates[old], timed_on(run.manifest, old)
    return replace(
        entry,
        settings=replace(entry.settings, name=new, hardware=hardware),
        facts=entry.facts | {TIMED_ON: hardware or f"unknown, in {label}"},
    )


def _renamed(
    records: Sequence[Record], names: Mapping[str, str], tasks: Mapping[str, Task]
) -> Iterator[Record]:
    for record in records:
        name = names.get(record.candidate, record.candidate)
        if task := tasks.get(record.key):
            yield replace(record, candidate=name, task_file=task.file, task_id=task.id)
        elif record.phase == "warmup":
            yield replace(record, candidate=name)


def _notes(
    runs: Sequence[Run],
    labels: Sequence[str],
    keys: Sequence[Mapping[str, str]],
    tasks: Mapping[str, Task],
) -> Iterator[str]:
    yield f"Joined from {', '.join(labels)}, on the {count(len(tasks), 'task')} that they share."
    for run, label, its in zip(runs, labels, keys, strict=True):
        if run.path and (edits := integrity_problems(run.path)):
            yield f"{label} was changed after it was written ({edits[0]})."
        if pilot := as_pilot(run):
            yield f"{label} is {pilot}."
        if left_out := len(run.tasks) - len(tasks):
            yield f"Left out of {label}: {count(left_out, 'task')} that the runs don't share."
        reworded = sum(_wording(task) != _wording(run.tasks[its[k]]) for k, task in tasks.items())
        if reworded:
            yield f"In {label}, the wording of {count(reworded, 'task')} differs."
    if len({(run.manifest.options.judge, run.manifest.options.rubric) for run in runs}) > 1:
        yield "The runs had different judges or rubrics, so their grades can't be compared."


def _wording(task: Task) -> tuple[object, ...]:
    return task.prompt, task.system, task.options

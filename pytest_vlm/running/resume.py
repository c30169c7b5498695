"""Whether a stored run may be continued by this one."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from pytest_vlm.core.errors import FailureKind, UsageError
from pytest_vlm.core.libraries import OTHER_LIBRARIES
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Task, task_key
from pytest_vlm.records import CandidateEntry, Manifest, Run
from pytest_vlm.records.reader import changed_line_problems, file_sha256, read_sent
from pytest_vlm.records.writer import stored

_HARMLESS = {
    *("timeout", "retries", "budget", "no_cache", "no_media", "debug"),
    *("gates", "require", "tolerance", "strict", "review"),
    *("timeout_seconds", "api_key_env", "size_b"),
}
_MOST_SHOWN = 20


@dataclass(frozen=True)
class Difference:
    text: str
    refuses: bool = True


def is_harmless(name: str, fast: bool) -> bool:
    """This option, or setting of a candidate, may differ between the parts of one run."""
    return name in _HARMLESS or (name == "concurrency" and fast)


def is_scripted(task: Task) -> bool:
    """A Python test made it while the run went on."""
    return task.file.endswith(".py")


def continue_run(old: Run, new: Run, root: Path) -> Run:
    """`old` with the settings of `new`, which has no records yet; or a refusal."""
    assert old.path
    differences = [*map(Difference, changed_line_problems(old.path)), *_compare(old, new, root)]
    if refusals := [each.text for each in differences if each.refuses]:
        more = len(refusals) - _MOST_SHOWN
        listed = [*refusals[:_MOST_SHOWN], *([f"and {more} more"] if more > 0 else [])]
        raise UsageError(
            f"can't resume {old.path}, because its answers would not be alike:\n  "
            + "\n  ".join(listed)
            + "\nUndo that, or start a new run without --vlm-resume."
        )
    manifest = old.manifest
    notes = [f"On resuming, {each.text}" for each in differences]
    manifest.notes = list(dict.fromkeys([*manifest.notes, *notes]))
    manifest.options, manifest.subset = new.manifest.options, new.manifest.subset
    manifest.known_tags, manifest.task_files = new.manifest.known_tags, new.manifest.task_files
    manifest.unselected, manifest.python_tests = new.manifest.unselected, new.manifest.python_tests
    manifest.media = manifest.media | new.manifest.media
    manifest.complete, manifest.stopped = False, None
    manifest.records_sha256 = manifest.tasks_sha256 = None
    old.tasks |= new.tasks  # these know where their media is
    old.baseline = new.baseline or old.baseline
    return old


def uncertain_records(run: Run) -> Iterator[Record]:
    """One for each paid request that was noted and never ended."""
    assert run.path
    ended = {(record.slot, record.attempt) for record in run.records}
    for sent in read_sent(run.path):
        if (sent.slot, sent.attempt) not in ended:
            message = (
                "the run ended with this request in flight, so it may have been billed: "
                "--vlm-resume --vlm-retry-errors sends it again"
            )
            yield lost_record(run, sent.slot, sent.attempt, "uncertain", message)


def lost_record(run: Run, slot: Slot, attempt: int, status: FailureKind, error: str) -> Record:
    """The record of an attempt whose process is gone."""
    task = run.tasks.get(task_key(slot.task_file, slot.task_id))
    scored = slot.phase == "judge" or (task and task.scoring and slot.phase != "warmup")
    return Record(
        **asdict(slot),
        attempt=attempt,
        status=status,
        error=error,
        score=0.0 if scored else None,
        outcome="error",
        ended_at=time.time(),
        metadata=task.metadata if task else {},
    )


def _compare(old: Run, new: Run, root: Path) -> Iterator[Difference]:
    then, now = old.manifest, new.manifest
    yield from _compare_tasks(old, new)
    for name, was, is_now in _changes(then.media, now.media):
        if was and is_now:
            yield Difference(f"the media {name} changed")
    fast = now.options.fast
    for name, was, is_now in _changes(asdict(then.options), asdict(now.options)):
        yield _changed(f"--vlm-{name.replace('_', '-')}", was, is_now, not is_harmless(name, fast))
    if then.candidates.keys() != now.candidates.keys():
        yield _changed("the candidates", list(then.candidates), list(now.candidates))
    for name in then.candidates.keys() & now.candidates.keys():
        yield from _compare_candidate(name, then.candidates[name], now.candidates[name], fast)
    if then.judge and now.judge:
        yield from _compare_candidate("the judge", then.judge, now.judge, fast)
    yield from _compare_environment(then, now, root)


def _compare_tasks(old: Run, new: Run) -> Iterator[Difference]:
    def comparable(run: Run) -> dict[str, Task]:
        tasks = run.tasks.items()
        return {key: replace(stored(t), line=0) for key, t in tasks if not is_scripted(t)}

    for key, was, is_now in _changes(comparable(old), comparable(new)):
        if was and is_now:
            fields = ", ".join(name for name, _, _ in _changes(asdict(was), asdict(is_now)))
            yield Difference(f"the task {key} changed ({fields})")
        else:
            yield Difference(f"the task {key} {'is new' if is_now else 'is gone or not selected'}")
    for key, name in sorted(new.left_out() - old.left_out()):
        yield Difference(f"the task {key} is not selected for {name}")
    for test in sorted(set(old.manifest.python_tests) - set(new.manifest.python_tests)):
        yield Difference(f"the test {test} is gone or not selected")


def _compare_candidate(
    name: str, then: CandidateEntry, now: CandidateEntry, fast: bool
) -> Iterator[Difference]:
    for setting, was, is_now in _changes(asdict(then.settings), asdict(now.settings)):
        yield _changed(f"{setting} of {name}", was, is_now, not is_harmless(setting, fast))
    if then.identity and now.identity:  # otherwise the ledger compares them after the load
        for fact, was, is_now in _changes(then.identity, now.identity):
            yield _changed(f"{fact} of {name}", was, is_now)


def _compare_environment(then: Manifest, now: Manifest, root: Path) -> Iterator[Difference]:
    old, new = then.environment, now.environment
    kinds = {entry.kind for entry in now.candidates.values()}
    timed = not now.options.fast or bool(now.options.time_sample)
    for name, was, is_now in _changes(old.hardware, new.hardware):
        yield _changed(f"the machine's {name}", was, is_now, timed or "local" in kinds)
    for name, was, is_now in _changes(old.libraries, new.libraries):
        yield _changed(
            f"the version of {name}", was, is_now, name not in (*OTHER_LIBRARIES, "python")
        )
    for name, digest in old.code.items():
        if not (root / name).is_file() or file_sha256(root / name) != digest:
            yield Difference(f"the module {name} changed")
    for name, was, is_now in _changes(old.git or {}, new.git or {}):
        yield _changed(f"git's {name}", was, is_now, refuses=False)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """Values are compared as they are stored, where a tuple is a list."""
    for key in {**old, **new}:
        was, is_now = old.get(key), new.get(key)
        if was != is_now and _as_text(was) != _as_text(is_now):
            yield key, was, is_now


def _changed(what: str, was: object, is_now: object, refuses: bool = True) -> Difference:
    return Difference(f"{what} changed from {_as_text(was)} to {_as_text(is_now)}", refuses)


def _as_text(value: object) -> str:
    return (
        "nothing" if value is None else msgspec.json.encode(value, order="deterministic").decode()
    )

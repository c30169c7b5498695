"""Opening a run folder, finished or not."""

import hashlib
from pathlib import Path

import msgspec

from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import MANIFEST, RECORDS, is_run_folder
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Task
from pytest_vlm.records.layout import BASELINE, SENT, TASKS
from pytest_vlm.records.lines import changed_lines, read_lines
from pytest_vlm.records.manifest import FORMAT, Manifest
from pytest_vlm.records.review import read_review
from pytest_vlm.records.run import Run


class Sent(msgspec.Struct, frozen=True):
    """A line of sent.jsonl: a request that may cost money was about to leave."""

    slot: Slot
    attempt: int


class _Versioned(msgspec.Struct):
    format: int


def read_manifest(path: Path) -> Manifest:
    if not is_run_folder(path):
        inside = find_runs(path)
        remedy = f"the newest run in it is {inside[0]}" if inside else "name one that a run wrote"
        raise UsageError(f"{path} is no run folder (it has no {MANIFEST} and {RECORDS}): {remedy}")
    content = (path / MANIFEST).read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Versioned).format
        if version > FORMAT:
            raise UsageError(f"{path} has format {version}: upgrade pytest-vlm to open it")
        return msgspec.json.decode(content, type=Manifest)
    except ValueError as error:
        raise UsageError(
            f"{path / MANIFEST} is damaged ({error}); restore the file from a copy"
        ) from None


def read_run(path: Path) -> Run:
    run = Run(
        manifest=read_manifest(path),
        # Records first: a live run writes a task before the records that refer to it.
        records=list(read_lines(path / RECORDS, Record)),
        tasks={task.key: task for task in read_lines(path / TASKS, Task)},
        review=read_review(path),
        baseline=(path / BASELINE).read_bytes() if (path / BASELINE).exists() else None,
        path=path,
    )
    run.manifest.complete = run.manifest.complete and not run.missing()
    return run


def read_sent(path: Path) -> list[Sent]:
    return list(read_lines(path / SENT, Sent))


def find_runs(folder: Path) -> list[Path]:
    """The run folders directly inside, the one that was written to last first."""
    runs = [manifest.parent for manifest in folder.glob(f"*/{MANIFEST}")]
    return sorted(
        filter(is_run_folder, runs),
        key=lambda run: ((run / RECORDS).stat().st_mtime, run.name),
        reverse=True,
    )


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def changed_line_problems(path: Path) -> list[str]:
    return [
        f"{name}:{number}: this line was changed, or the one before it removed"
        for name in (RECORDS, TASKS, SENT)
        for number in changed_lines(path / name)
    ]


def integrity_problems(path: Path) -> list[str]:
    """How the records and tasks differ from what the run wrote."""
    manifest = read_manifest(path)
    digests = {RECORDS: manifest.records_sha256, TASKS: manifest.tasks_sha256}
    return changed_line_problems(path) + [
        f"{name} doesn't have the digest that {MANIFEST} gives for it"
        for name, digest in digests.items()
        if digest and not ((path / name).exists() and file_sha256(path / name) == digest)
    ]

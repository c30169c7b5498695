"""Writing a run folder, by one process at a time."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import MANIFEST, RECORDS, is_run_folder, make_private_folder
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Media, Task
from pytest_vlm.records import layout
from pytest_vlm.records.build import built_files
from pytest_vlm.records.lines import LineFile
from pytest_vlm.records.manifest import Manifest
from pytest_vlm.records.reader import Sent, file_sha256
from pytest_vlm.records.review import append_verdict, finish_review
from pytest_vlm.records.run import Run

# The manifest goes first, so that a folder cleared half way is no longer taken for a run.
_OWN_FILES = (
    MANIFEST,
    RECORDS,
    layout.TASKS,
    layout.SENT,
    layout.REVIEW,
    layout.SUMMARY,
    layout.BASELINE,
    layout.BUILD,
)
_UNFINISHED = ".starting"
"""Stands in a folder while a run's first files are written, to show whose they are."""


def stored(task: Task) -> Task:
    """A task as a run folder keeps it: without the places of its media."""
    return replace(task, media=tuple(replace(media, location="") for media in task.media))


def new_run_folder(runs: Path) -> Path:
    make_private_folder(runs)
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    for number in count(1):
        folder = runs / (stamp if number == 1 else f"{stamp}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def never_started(path: Path) -> bool:
    """A run was killed here before it had a manifest, so it had asked nothing."""
    return not is_run_folder(path) and any((path / n).exists() for n in (_UNFINISHED, layout.LOCK))


def is_running(path: Path) -> bool:
    if not (path / layout.LOCK).exists():
        return False
    try:
        with FileLock(path / layout.LOCK, blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # a folder that can't be written to
        return False


def write_summary(path: Path, summary: object) -> None:
    _write_whole(path / layout.SUMMARY, summary)


def _write_whole(path: Path, value: object) -> None:
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class RunWriter:
    """Holds a folder's lock from its making to `close`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: dict[str, LineFile] = {}
        self._lock = FileLock(path / layout.LOCK, thread_local=False)
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0.3)  # `is_running` holds it for a moment
        except Timeout:
            raise UsageError(
                f"another run is writing {path}: wait for it, or choose another folder"
            ) from None
        except OSError as error:
            raise UsageError(f"can't write {path} ({error.strerror}): choose another") from None

    def start(self, run: Run, overwrite: bool) -> None:
        """Begin a new run with what `run` holds so far."""
        if is_run_folder(self.path):
            if not overwrite:
                raise UsageError(
                    f"{self.path} already holds a run: choose another folder, continue it with "
                    "--vlm-resume, or replace it with --vlm-overwrite"
                )
        elif not (self.path / _UNFINISHED).exists():
            self._refuse_strangers()
        (self.path / _UNFINISHED).touch()
        self._remove_own_files()
        for name in (RECORDS, layout.TASKS):
            (self.path / name).touch()
        self.add_tasks(run.tasks.values())
        for record in run.records:
            self.add_record(record)
        self.set_baseline(run.baseline)
        self.save(run.manifest)
        (self.path / _UNFINISHED).unlink()

    def add_tasks(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            self._append(layout.TASKS, stored(task))

    def add_record(self, record: Record) -> None:
        self._append(RECORDS, record)

    def note(self, sent: Sent) -> None:
        self._append(layout.SENT, sent)

    def add_thumbnails(self, media: Media, pictures: Sequence[bytes]) -> None:
        (self.path / layout.THUMBNAILS).mkdir(exist_ok=True)
        for picture, path in zip(pictures, layout.thumbnail_paths(self.path, media), strict=False):
            path.write_bytes(picture)

    def remove_thumbnails(self) -> None:
        for path in (self.path / layout.THUMBNAILS).glob("[0-9a-f]" * 16 + "-*.jpg"):
            path.unlink()

    def remove_reports(self) -> None:
        """The summary and all that was built from it, which further records would outdate."""
        with suppress(ValueError):
            for name in set(built_files(self.path)) - set(_OWN_FILES):
                if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                    (self.path / name).unlink(missing_ok=True)
        for name in (layout.BUILD, layout.SUMMARY):
            (self.path / name).unlink(missing_ok=True)

    def set_baseline(self, baseline: bytes | None) -> None:
        if baseline is not None:
            (self.path / layout.BASELINE).write_bytes(baseline)

    def save(self, manifest: Manifest) -> None:
        _write_whole(self.path / MANIFEST, manifest)

    def seal(self, manifest: Manifest) -> None:
        """Save the manifest of a run that has ended, with the digests of its files."""
        self._file(RECORDS)
        manifest.records_sha256 = file_sha256(self.path / RECORDS)
        manifest.tasks_sha256 = file_sha256(self.path / layout.TASKS)
        self.save(manifest)

    def close(self) -> None:
        for file in self._files.values():
            file.close()
        self._files.clear()
        self._lock.release()

    def _file(self, name: str) -> LineFile:
        """Opening one cuts off the half line that a kill may have left."""
        if name not in self._files:
            self._files[name] = LineFile(self.path / name)
        return self._files[name]

    def _append(self, name: str, value: object) -> None:
        self._file(name).append(msgspec.json.encode(value))

    def _refuse_strangers(self) -> None:
        if names := [
            name for name in (*_OWN_FILES, *layout.REPORTS) if (self.path / name).exists()
        ]:
            raise UsageError(
                f"{self.path} is no run folder, and a run would replace its {', '.join(names)}: "
                "choose an empty or new folder"
            )

    def _remove_own_files(self) -> None:
        self.remove_reports()
        self.remove_thumbnails()
        for name in _OWN_FILES:
            (self.path / name).unlink(missing_ok=True)


def write_run(path: Path, run: Run, sources: Sequence[Path] = (), overwrite: bool = False) -> None:
    """Store a run that was made from others, with the thumbnails that those `sources` have."""
    if any(path.resolve() == source.resolve() for source in sources):
        raise UsageError(f"{path} is one of the runs being read: choose another folder")
    with closing(RunWriter(path)) as writer:
        writer.start(run, overwrite)
        for source in sources:
            if (source / layout.THUMBNAILS).is_dir():
                shutil.copytree(
                    source / layout.THUMBNAILS, path / layout.THUMBNAILS, dirs_exist_ok=True
                )
        for verdict in run.review.verdicts:
            append_verdict(path, verdict)
        if run.review.finished:
            finish_review(path)
        writer.seal(run.manifest)

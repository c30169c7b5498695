"""The project's run folders, read and reported without being changed."""

import tempfile
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pytest_vlm.core.folders import MANIFEST, RECORDS
from pytest_vlm.operations.compare import join_runs
from pytest_vlm.operations.reporting import checked_summary
from pytest_vlm.records import Run, read_review, read_run, write_summary
from pytest_vlm.records.layout import BASELINE, BUILD, REVIEW, TASKS
from pytest_vlm.report import EXPORTS, render_html, write_report
from pytest_vlm.studio.blind import Mode, Queue
from pytest_vlm.studio.bounds import Bounds

Stamp = tuple[tuple[int, int], ...]
ANSWERS = (MANIFEST, RECORDS, TASKS, BASELINE)
ARCHIVE = "everything.zip"
DOWNLOADS = (*(name for name in EXPORTS if "/" not in name and name != BUILD), ARCHIVE)


def _stamp(folder: Path, names: Sequence[str] = ANSWERS) -> Stamp:
    """Changes when the files do, and so keys what is remembered of them."""
    states = [(folder / name).stat() for name in names if (folder / name).exists()]
    return tuple((state.st_size, state.st_mtime_ns) for state in states)


class Library:
    def __init__(self, bounds: Bounds) -> None:
        self.bounds = bounds
        self.hooks = bounds.project.hooks
        self._run = lru_cache(2)(lambda folder, stamp: read_run(folder))
        self._queue = lru_cache(2)(
            lambda folder, stamp, mode: Queue(self._run(folder, stamp), mode)
        )
        self._html = lru_cache(4)(self._render)
        self._exports = lru_cache(1)(self._export)

    def run(self, name: str) -> Run:
        folder = self.bounds.run_folder(name)
        run = copy(self._run(folder, _stamp(folder)))
        run.review = read_review(folder)
        return run

    def queue(self, name: str, mode: Mode) -> Queue:
        folder = self.bounds.run_folder(name)
        return self._queue(folder, _stamp(folder), mode)

    def html(self, names: Sequence[str]) -> str:
        """The report of one run, or of several compared."""
        return self._html(tuple(names), tuple(map(self._version, names)))

    def exports(self, name: str) -> dict[str, bytes]:
        return self._exports(name, self._version(name))

    def refresh(self, name: str) -> None:
        """Bring the folder's summary up to date, and its report if it has one."""
        run, folder = self.run(name), self.bounds.run_folder(name)
        summary, page = checked_summary(run, self.hooks), folder / "report.html"
        if not page.exists():
            return write_summary(folder, summary)
        # A report that was built without pictures may be shared as such.
        write_report(run, summary, self.hooks, media=b"data:image/jpeg" in page.read_bytes())

    def _version(self, name: str) -> Stamp:
        return _stamp(self.bounds.run_folder(name), (*ANSWERS, REVIEW))

    def _render(self, names: tuple[str, ...], versions: tuple[Stamp, ...]) -> str:
        folders = [self.bounds.run_folder(name) for name in names]
        run = self.run(names[0]) if len(names) == 1 else join_runs(folders)
        return render_html(run, checked_summary(run, self.hooks), self.hooks)

    def _export(self, name: str, version: Stamp) -> dict[str, bytes]:
        run = self.run(name)
        summary = checked_summary(run, self.hooks)
        with tempfile.TemporaryDirectory(prefix="exports-", dir=self.bounds.scratch()) as folder:
            paths = write_report(run, summary, self.hooks, folder=Path(folder))
            files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        packed = BytesIO()
        with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
            for file, content in files.items():
                archive.writestr(file, content)
        return files | {ARCHIVE: packed.getvalue()}

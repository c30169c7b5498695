"""Which folder a run writes, and whether it starts there or goes on."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import is_run_folder, make_private_folder
from pytest_vlm.records import Run, RunWriter, find_runs, new_run_folder, read_run
from pytest_vlm.records.writer import never_started
from pytest_vlm.running.resume import continue_run, uncertain_records


@dataclass(frozen=True)
class Destination:
    out: Path | None = None
    resume: bool = False
    overwrite: bool = False
    retry_errors: bool = False
    baseline: Path | None = None

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> "Destination":
        """Removes its options from `given`."""
        own = {each.name: given.pop(each.name, None) for each in fields(cls)}
        paths: dict[str, Any] = {
            name: Path(os.path.expanduser(own[name])) for name in ("out", "baseline") if own[name]
        }
        if "out" in paths:
            paths["out"] = paths["out"].absolute()  # a test may change the working directory
        return cls(**{name: paths.get(name, value) for name, value in own.items() if value})

    def __post_init__(self) -> None:
        if self.resume and self.overwrite:
            raise UsageError(
                "--vlm-resume continues a run and --vlm-overwrite replaces it: drop one"
            )
        if self.retry_errors and not self.resume:
            raise UsageError(
                "--vlm-retry-errors asks a stored run's errors again: add --vlm-resume"
            )

    def choose_folder(self, runs: Path) -> Path:
        if self.out and runs in self.out.resolve().parents:
            make_private_folder(runs)
        if not self.resume:
            return self.out or new_run_folder(runs)
        folder = self.out or next(iter(find_runs(runs)), runs)
        if not (is_run_folder(folder) or never_started(folder)):
            raise UsageError(
                f"there is no run to resume in {folder}: drop --vlm-resume to start one"
            )
        return folder

    def open(self, writer: RunWriter, fresh: Run, root: Path) -> Run:
        """`fresh`, written down; or the stored run, if `fresh` may continue it."""
        if not (self.resume and is_run_folder(writer.path)):
            writer.start(fresh, self.overwrite)
            return fresh
        run = continue_run(read_run(writer.path), fresh, root)
        writer.remove_reports()
        writer.set_baseline(run.baseline)
        writer.save(run.manifest)
        for record in list(uncertain_records(run)):
            writer.add_record(record)
            run.records.append(record)
        run.recount()
        return run

"""What the commands that make one run folder from others share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from pytest_vlm.analysis import check_gates, load_baseline, summarize
from pytest_vlm.core.errors import UsageError
from pytest_vlm.records import (
    Environment,
    Run,
    integrity_problems,
    is_running,
    new_run_folder,
    read_run,
    write_run,
    write_summary,
)
from pytest_vlm.report import write_report
from pytest_vlm.running import Finished, Project


@dataclass(frozen=True)
class Judging:
    """Gates to add to a run's own, and settings to replace its own."""

    gates: Sequence[str] = ()
    fail_under: float | None = None
    baseline: Path | None = None
    require: Literal["all", "any"] | None = None
    tolerance: float | None = None

    def apply(self, run: Run, project: Project) -> None:
        floor = [] if self.fail_under is None else [f"score>={self.fail_under}"]
        added, options = [*self.gates, *floor], run.manifest.options
        check_gates(added, project.hooks, run.manifest.known_tags)
        if self.tolerance is not None and not 0 <= self.tolerance <= 1:
            raise UsageError(f"The tolerance can't be {self.tolerance}: give a score from 0 to 1.")
        run.manifest.options = replace(
            options,
            gates=tuple(dict.fromkeys([*options.gates, *added])),
            require=self.require or options.require,
            tolerance=options.tolerance if self.tolerance is None else self.tolerance,
        )
        if self.baseline:
            run.baseline = load_baseline(self.baseline)


@dataclass(frozen=True)
class Output:
    folder: Path | None = None
    """By default a new one among the project's runs."""
    overwrite: bool = False
    report: bool = False

    def write(self, run: Run, sources: Sequence[Path], project: Project) -> Finished:
        summary = summarize(run, project.hooks)
        run.path = self.folder or new_run_folder(project.runs_folder)
        write_run(run.path, run, sources, self.overwrite)
        write_summary(run.path, summary)
        if self.report:
            write_report(run, summary, project.hooks)
        return Finished(run, summary, run.path)


def read_source(path: Path) -> Run:
    """A run that is as it was written: a derived folder would give changed records new digests."""
    if is_running(path):
        raise UsageError(f"{path} is still running: wait for it to end.")
    if problems := integrity_problems(path):
        raise UsageError(
            f"{path} was changed after it was written ({problems[0]}): restore it from a copy."
        )
    return read_run(path)


def shared_environment(environments: Sequence[Environment]) -> Environment:
    """What is true of all of them. Hardware is all or nothing, so that no part passes for like."""
    first = environments[0]

    def common(name: str) -> Mapping[str, Any]:
        facts = getattr(first, name)
        tables = [getattr(environment, name) for environment in environments]
        return {key: facts[key] for key in facts if all(t.get(key) == facts[key] for t in tables)}

    return replace(
        first,
        hardware=first.hardware if common("hardware") == first.hardware else {},
        libraries=common("libraries"),
        code=common("code"),
        git=first.git if all(each.git == first.git for each in environments) else None,
    )

"""What the commands that make one run folder from others share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from pytest_vlm.analysis import Summary, check_gates, load_baseline
from pytest_vlm.analysis.gate_syntax import LOAD_IT
from pytest_vlm.analysis.kept import stored_summary
from pytest_vlm.analysis.metrics import user_metrics
from pytest_vlm.core.errors import UsageError
from pytest_vlm.operations.reporting import checked_summary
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
from pytest_vlm.running import Project


@dataclass(frozen=True, kw_only=True)
class Deriving:
    """Gates to add to a new run's own, settings to replace its own, and where it goes."""

    project: Project
    gates: Sequence[str]
    baseline: Path | None
    require: Literal["all", "any"] | None
    tolerance: float | None
    out: Path | None
    """By default a new folder among the project's runs."""
    overwrite: bool
    report: bool

    def judge(self, run: Run, sources: Sequence[Path]) -> Summary:
        hooks, options = self.project.hooks, run.manifest.options
        if self.tolerance is not None and not 0 <= self.tolerance <= 1:
            raise UsageError(f"The tolerance can't be {self.tolerance}: give a score from 0 to 1.")
        added = [gate for gate in self.gates if gate not in options.gates]
        check_gates(added, hooks, run.manifest.known_tags)
        run.manifest.options = replace(
            options,
            gates=tuple(dict.fromkeys([*options.gates, *added])),
            require=self.require or options.require,
            tolerance=options.tolerance if self.tolerance is None else self.tolerance,
        )
        if self.baseline:
            run.baseline = load_baseline(self.baseline)
        summary = checked_summary(run, hooks)
        stored = (its for path in sources for its in stored_summary(path).candidates.values())
        lost = {name for its in stored for name in its.metrics} - user_metrics(hooks).keys()
        notes = [f"The metric {name} is left out: {LOAD_IT}" for name in sorted(lost)]
        run.manifest.notes = list(dict.fromkeys([*run.manifest.notes, *notes]))
        return summary

    def write(self, run: Run, summary: Summary, sources: Sequence[Path]) -> None:
        run.path = self.out or new_run_folder(self.project.runs_folder)
        write_run(run.path, run, sources, self.overwrite)
        write_summary(run.path, summary)
        if self.report:
            write_report(run, summary, self.project.hooks)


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

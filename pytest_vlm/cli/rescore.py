from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli import derived
from pytest_vlm.cli.common import ConfigOption


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder. It isn't changed.")],
    tasks: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[TASKS]...", help="Corrected task files. Default: the run's, as they are now."
        ),
    ] = None,
    out: derived.OutOption = None,
    allow_changed: Annotated[
        bool,
        typer.Option("--allow-changed", help="Score tasks whose question or media changed, too."),
    ] = False,
    gate: derived.GateOption = None,
    fail_under: derived.FailUnderOption = None,
    baseline: derived.BaselineOption = None,
    require: derived.RequireOption = None,
    tolerance: derived.ToleranceOption = None,
    report: derived.ReportOption = False,
    overwrite: derived.OverwriteOption = False,
    config: ConfigOption = None,
) -> None:
    """Score a run's responses by corrected tasks or scorers, into a new folder, without a model.

    The exit code is 1 if a gate fails.
    """
    from pytest_vlm.operations.deriving import Judging, Output
    from pytest_vlm.operations.rescore import rescore
    from pytest_vlm.running import Project

    project = Project.open(config)
    rescored = rescore(run, tasks or (), project, allow_changed)
    Judging(gate or (), fail_under, baseline, require, tolerance).apply(rescored, project)
    summary = Output(out, overwrite, report).write(rescored, [run], project).summary
    derived.show_results(rescored, summary)
    if not summary.passed:
        raise typer.Exit(1)

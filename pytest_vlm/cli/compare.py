from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli import derived
from pytest_vlm.cli.common import ConfigOption


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN RUN...", help="Run folders.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", "--vlm-out", help="Write the comparison and its report here."),
    ] = None,
    gate: derived.GateOption = None,
    fail_under: derived.FailUnderOption = None,
    tolerance: derived.ToleranceOption = None,
    report: derived.ReportOption = False,
    overwrite: derived.OverwriteOption = False,
    config: ConfigOption = None,
) -> None:
    """Compare runs from any day or machine, on the tasks that they share.

    Gates decide here which candidates can be recommended. They don't set the exit code.
    """
    from pytest_vlm.analysis import summarize
    from pytest_vlm.operations.compare import join_runs
    from pytest_vlm.operations.deriving import Judging, Output
    from pytest_vlm.running import Project

    project = Project.open(config)
    run = join_runs(runs)
    Judging(gate or (), fail_under, tolerance=tolerance).apply(run, project)
    if out or report:
        summary = Output(out, overwrite, report=True).write(run, runs, project).summary
    else:
        summary = summarize(run, project.hooks)
    derived.show_results(run, summary)

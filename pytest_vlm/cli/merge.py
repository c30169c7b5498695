from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli import derived
from pytest_vlm.cli.common import ConfigOption, show

_MOST_LISTED = 10


def command(
    shards: Annotated[
        list[Path],
        typer.Argument(metavar="SHARD...", help="Each shard's run folder, or a folder of them."),
    ],
    out: derived.OutOption = None,
    gate: derived.GateOption = None,
    fail_under: derived.FailUnderOption = None,
    baseline: derived.BaselineOption = None,
    require: derived.RequireOption = None,
    tolerance: derived.ToleranceOption = None,
    report: derived.ReportOption = False,
    overwrite: derived.OverwriteOption = False,
    config: ConfigOption = None,
) -> None:
    """Join the shards of a run and judge its gates, with pytest's exit codes."""
    from pytest_vlm.operations.deriving import Judging, Output
    from pytest_vlm.operations.merge import failed_items, find_shards, merge
    from pytest_vlm.report import append_step_summary
    from pytest_vlm.running import Project

    project = Project.open(config)
    folders = find_shards(shards, out)
    run = merge(folders)
    gates = [*project.config.gates, *(gate or ())]
    Judging(gates, fail_under, baseline, require, tolerance).apply(run, project)
    merged = Output(out, overwrite, report).write(run, folders, project)
    derived.show_results(run, merged.summary)
    if report:
        append_step_summary(run, merged.summary, project.hooks)
    failed = list(failed_items(run))
    show((f"FAILED {item}", "red") for item in failed[:_MOST_LISTED])
    if len(failed) > _MOST_LISTED:
        show([(f"and {len(failed) - _MOST_LISTED:,} more items failed", "red")])
    if failed or not merged.summary.passed:
        raise typer.Exit(1)

"""`pytest-vlm report`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli.common import ConfigOption, RunArgument, show
from pytest_vlm.core.errors import UsageError


def command(
    folder: RunArgument = None,
    out: Annotated[
        Path | None, typer.Option("--out", help="Write here, and leave the run folder as it is.")
    ] = None,
    no_media: Annotated[
        bool, typer.Option("--no-media", "--vlm-no-media", help="Keep pictures out of the report.")
    ] = False,
    formal: Annotated[
        bool,
        typer.Option(
            "--formal",
            help="Refuse a run that isn't a complete grid of one warm-up and three isolated "
            "repetitions on pinned models.",
        ),
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Write report.html, report.md, CSV files and charts from a run's records."""
    from pytest_vlm.analysis import formal_problems
    from pytest_vlm.operations.reporting import checked_summary
    from pytest_vlm.operations.status import newest_run
    from pytest_vlm.records import integrity_problems, read_run
    from pytest_vlm.report import append_step_summary, terminal_summary, write_report
    from pytest_vlm.running import Project

    project = Project.open(config)
    folder = folder or newest_run(project.runs_folder)
    run = read_run(folder)
    if formal and (problems := formal_problems(run) or integrity_problems(folder)):
        raise UsageError("\n  ".join([f"{folder} is not a formal run:", *problems]))
    summary = checked_summary(run, project.hooks)
    page, *_ = write_report(run, summary, project.hooks, out, media=not no_media)
    append_step_summary(run, summary, project.hooks)
    show(terminal_summary(run, summary, shutil.get_terminal_size().columns))
    show([("", ""), (f"Report: {page}", "bold")])

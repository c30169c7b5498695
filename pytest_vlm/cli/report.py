"""`pytest-vlm report`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli.common import ConfigOption, show
from pytest_vlm.core.errors import UsageError


def command(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[RUN]", help="A run folder. Default: the newest.")
    ] = None,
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
    from pytest_vlm.analysis import check_gates, formal_problems, summarize
    from pytest_vlm.records import find_runs, integrity_problems, read_run
    from pytest_vlm.report import append_step_summary, terminal_summary, write_report
    from pytest_vlm.running import Project

    project = Project.open(config)
    if (folder := folder or next(iter(find_runs(project.runs_folder)), None)) is None:
        raise UsageError(f"no run in {project.runs_folder}: name a run folder")
    run = read_run(folder)
    if formal and (problems := formal_problems(run) or integrity_problems(folder)):
        raise UsageError("\n  ".join([f"{folder} is not a formal run:", *problems]))
    try:
        check_gates(run.manifest.options.gates, project.hooks, run.manifest.known_tags)
    except UsageError as error:  # or a gate that passed would be rewritten as failed
        remedy = "If it is your own, name its module in the `plugins` setting."
        raise UsageError(f"{error}\n{remedy}") from None
    summary = summarize(run, project.hooks)
    page, *_ = write_report(run, summary, project.hooks, out, media=not no_media)
    append_step_summary(run, summary, project.hooks)
    show(terminal_summary(run, summary, shutil.get_terminal_size().columns))
    show([("", ""), (f"Report: {page}", "bold")])

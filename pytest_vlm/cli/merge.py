from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pytest_vlm.cli.common import show
from pytest_vlm.cli.derived import show_results, with_shared_options

if TYPE_CHECKING:
    from pytest_vlm.operations.deriving import Deriving

_MOST_LISTED = 10


@with_shared_options
def command(
    deriving: "Deriving",
    shards: Annotated[
        list[Path],
        typer.Argument(metavar="SHARD...", help="Each shard's run folder, or a folder of them."),
    ],
) -> None:
    """Join the shards of a run and judge its gates, with pytest's exit codes."""
    from pytest_vlm.operations.merge import find_shards, merge
    from pytest_vlm.report import append_step_summary
    from pytest_vlm.report.text import one_line
    from pytest_vlm.running.verdict import failed_items

    project, folders = deriving.project, find_shards(shards, deriving.out)
    run = merge(folders)
    summary = replace(deriving, gates=[*project.config.gates, *deriving.gates]).judge(run, folders)
    deriving.write(run, summary, folders)
    show_results(run, summary)
    if deriving.report:
        append_step_summary(run, summary, project.hooks)
    failed = list(failed_items(run))
    show((f"FAILED {one_line(item)}", "red") for item in failed[:_MOST_LISTED])
    if len(failed) > _MOST_LISTED:
        show([(f"and {len(failed) - _MOST_LISTED:,} more items failed", "red")])
    if failed or not summary.passed:
        raise typer.Exit(1)

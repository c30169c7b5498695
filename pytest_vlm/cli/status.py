from typing import Annotated

import typer

from pytest_vlm.cli.common import RunArgument, show


def command(
    run: RunArgument = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow it until it ends.")] = False,
    interval: Annotated[
        float, typer.Option(min=0.01, max=3600, help="Seconds between looks, with --watch.")
    ] = 1.0,
) -> None:
    """Show a run's progress, score and spend, also while another terminal is making it."""
    from pytest_vlm.operations import status
    from pytest_vlm.records import is_running

    if run is None:
        from pytest_vlm.running import Project

        run = status.newest_run(Project.open().runs_folder)
    if not watch:
        show(status.status(run, is_running(run)))
        return
    for lines in status.watch(run, interval):
        show(lines)

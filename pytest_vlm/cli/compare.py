from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pytest_vlm.cli.derived import show_results, with_shared_options

if TYPE_CHECKING:
    from pytest_vlm.operations.deriving import Deriving


@with_shared_options
def command(
    deriving: "Deriving",
    runs: Annotated[list[Path], typer.Argument(metavar="RUN RUN...", help="Run folders.")],
) -> None:
    """Compare runs from any day or machine, on the tasks that they share.

    Gates decide here which candidates can be recommended. They don't set the exit code.
    Nothing is written without --out or --report, and with either the report is.
    """
    from pytest_vlm.operations.compare import join_runs

    run = join_runs(runs)
    summary = deriving.judge(run, runs)
    if deriving.out or deriving.report:
        replace(deriving, report=True).write(run, summary, runs)
    show_results(run, summary)

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pytest_vlm.cli.derived import show_results, with_shared_options

if TYPE_CHECKING:
    from pytest_vlm.operations.deriving import Deriving


@with_shared_options
def command(
    deriving: "Deriving",
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder. It isn't changed.")],
    tasks: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[TASKS]...", help="Corrected task files. Default: the run's, as they are now."
        ),
    ] = None,
    allow_changed: Annotated[
        bool,
        typer.Option("--allow-changed", help="Score tasks whose question or media changed, too."),
    ] = False,
) -> None:
    """Score a run's responses by corrected tasks or scorers, into a new folder, without a model.

    The exit code is 1 if a gate fails.
    """
    from pytest_vlm.operations.rescore import rescore

    rescored = rescore(run, tasks or (), deriving.project, allow_changed)
    summary = deriving.judge(rescored, [run])
    deriving.write(rescored, summary, [run])
    show_results(rescored, summary)
    if not summary.passed:
        raise typer.Exit(1)

from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli.common import show


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
) -> None:
    """Check that a run is whole and as it was written. The exit code is 1 if it isn't."""
    from pytest_vlm.operations.verify import verify
    from pytest_vlm.report.text import one_line

    found = {run: verify(run) for run in runs}
    for run, problems in found.items():
        if problems:
            show(
                [
                    (f"{run}: FAILED", "red"),
                    *((f"  {one_line(line)}", "") for line in problems[:20]),
                ]
            )
        else:
            show([(f"{run}: OK. The digests match and the grid is whole.", "green")])
    if any(found.values()):
        raise typer.Exit(1)

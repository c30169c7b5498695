from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli.common import RunArgument, show


def command(
    run: RunArgument = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The file to write. A baseline there is replaced.")
    ] = Path("vlm-baseline.json"),
) -> None:
    """Write a small file to commit, which --vlm-baseline judges later runs against."""
    from pytest_vlm.operations.baseline import write_baseline
    from pytest_vlm.operations.status import newest_run
    from pytest_vlm.running import Project

    run = run or newest_run(Project.open().runs_folder)
    show((warning, "yellow") for warning in write_baseline(run, out))
    show([(f"{run} is written to {out}. Commit it, and run pytest with --vlm-baseline={out}", "")])

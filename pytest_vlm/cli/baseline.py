from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli.common import show


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A complete run's folder.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The file to write. A baseline there is replaced.")
    ] = Path("vlm-baseline.json"),
) -> None:
    """Write a small file to commit, which --vlm-baseline judges later runs against."""
    from pytest_vlm.operations.baseline import write_baseline

    show((warning, "yellow") for warning in write_baseline(run, out))
    show([(f"Written to {out}. Commit it, and run pytest with --vlm-baseline={out}", "")])

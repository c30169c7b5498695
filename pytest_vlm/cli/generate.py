from pathlib import Path
from random import SystemRandom
from typing import Annotated

import typer


def command(
    seed: Annotated[
        int | None, typer.Option(min=0, help="The same seed gives the same tasks. Default: random.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write. Default: tasks-seed-SEED.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files of the same names.")
    ] = False,
) -> None:
    """Draw a fresh copy of the shipped benchmark, which no model can have seen."""
    from pytest_vlm.tasks.generator import generate

    seed = SystemRandom().randrange(1, 10**9) if seed is None else seed
    folder = out or Path(f"tasks-seed-{seed}")
    count = generate(seed, folder, overwrite)
    typer.echo(f"Wrote {count} tasks from seed {seed} to {folder}")
    typer.echo(f'Next: pytest --vlm-backend=smolvlm2-256m --vlm-fast "{folder}"')

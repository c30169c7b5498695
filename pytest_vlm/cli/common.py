"""What several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

RunArgument = Annotated[
    Path | None, typer.Argument(metavar="[RUN]", help="A run folder. Default: the newest.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", "--vlm-config", help="A TOML file of settings and candidates."),
]


def show(lines: Iterable[tuple[str, str]]) -> None:
    """Print lines, each with its style: none, `bold` or a colour."""
    for line, style in lines:
        bold = style == "bold"
        typer.secho(line, bold=bold or None, fg=None if bold else style or None)

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or a project's root.")
    ] = Path(),
    github: Annotated[
        bool, typer.Option("--github", help="Add a GitHub Actions workflow with a baseline gate.")
    ] = False,
) -> None:
    """Set up a folder with a few tasks, a configuration and ignore lines. Overwrites nothing."""
    from pytest_vlm.operations.init import init_project

    for name, action in init_project(folder, github).items():
        typer.echo(f"{action:<9}{name}")
    typer.echo("\nNext:")
    if folder.resolve() != Path.cwd().resolve():
        typer.echo(f'  cd "{folder}"')
    typer.echo("  pytest tasks --vlm-backend=mock --vlm-report")
    typer.echo(
        "mock only shows that all is in place. For a real model: --vlm-backend=smolvlm2-256m"
    )

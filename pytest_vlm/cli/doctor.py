from typing import Annotated

import typer

from pytest_vlm.cli.common import ConfigOption, show


def command(
    backends: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BACKEND]...", help="A --vlm-backend value or a candidate's name."),
    ] = None,
    more: Annotated[
        list[str] | None,
        typer.Option(
            "--backend", "--vlm-backend", metavar="BACKEND", help="The same, as an option."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Check that this machine can run a backend. Spends nothing; prints no key or private path."""
    from pytest_vlm.operations.doctor import examine

    values, problems = [*(backends or ()), *(more or ())], 0
    for found in examine(values, config):
        if isinstance(found, str):
            show([(found, "bold")])
        else:
            show(found.lines())
            problems += found.level == "problem"
    if problems:
        show([(f"\n{problems} problem{'s' * (problems > 1)} to mend before a run.", "red")])
        raise typer.Exit(1)
    hint = "" if values else " To check a model or an endpoint: pytest-vlm doctor BACKEND"
    show([(f"\nNo problems.{hint}", "green")])

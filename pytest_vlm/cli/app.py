"""The table of commands, and how their errors reach the user."""

import io
import keyword
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from pytest_vlm import __version__
from pytest_vlm.core.errors import UsageError, VlmError

COMMANDS = (
    "init",
    "validate",
    "doctor",
    "import",
    "generate",
    "status",
    "report",
    "compare",
    "baseline",
    "rescore",
    "verify",
    "merge",
    "studio",
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pytest-vlm {__version__}")
        raise typer.Exit


def _introduce(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Prepare tasks and work with runs. A run starts with `pytest --vlm-backend=NAME tasks/`."""


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_introduce,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = import_module(f"{__package__}.{name}{'_' * keyword.iskeyword(name)}")
        app.command(name)(module.command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Only the command that was asked for is imported.
    names = [name for name in COMMANDS if name in arguments[:1]] or COMMANDS
    # The parser's own usage errors would exit with 2, which is for a bad task file. Their class
    # is click's or a private copy of it, depending on typer's version.
    typer.BadParameter.__mro__[1].exit_code = UsageError.exit_code  # type: ignore[attr-defined]
    try:
        build_app(names)(arguments, prog_name="pytest-vlm")
    except VlmError as error:
        typer.echo(error, err=True)
        sys.exit(error.exit_code)
    except OSError as error:
        typer.echo(f"{error.filename or 'pytest-vlm'}: {error.strerror or error}", err=True)
        sys.exit(UsageError.exit_code)

from pathlib import Path
from typing import Annotated

import typer

from pytest_vlm.cli.common import ConfigOption, show
from pytest_vlm.core.errors import TaskError


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Task files or folders. Default: the `task_paths` setting."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Check tasks, schemas, rules and media without a model, and find duplicates."""
    from pytest_vlm.analysis.wording import count
    from pytest_vlm.operations.validate import validate
    from pytest_vlm.running import Project

    result = validate(Project.open(config), paths or ())
    show((problem, "") for problem in result.problems)
    show((f"note: {note}", "yellow") for note in result.notes)
    files = count(result.files, "file")
    if result.problems:
        show([(f"{count(len(result.problems), 'problem')} in {files}", "red")])
        raise typer.Exit(TaskError.exit_code)
    tasks, media = count(result.tasks, "task"), count(result.media, "media file")
    show([(f"{tasks} in {files}, with {media}: no problems", "green")])

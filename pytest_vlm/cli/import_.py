"""`pytest-vlm import`."""

from __future__ import annotations

import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pytest_vlm.cli.common import ConfigOption, show
from pytest_vlm.core.errors import UsageError

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from pytest_vlm.tasks.importers import Imported


def _column(what: str) -> Any:
    return typer.Option(help=f"The column of {what}", metavar="NAME")


def command(
    source: Annotated[Path, typer.Argument(help="A folder, sheet, Parquet file or ZIP.")],
    out: Annotated[
        Path | None, typer.Option(help="A .jsonl file or its folder. Default: tasks/SOURCE.jsonl.")
    ] = None,
    prompt: Annotated[
        str | None, typer.Option(help="The question. Added to each row's own, if rows have one.")
    ] = None,
    scorer: Annotated[
        str | None, typer.Option(help="A scoring type. Default: what suits the answers.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first rows.")] = None,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out rows whose file isn't found.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier import.")
    ] = False,
    media_column: Annotated[list[str] | None, _column("files or URLs. Repeatable.")] = None,
    prompt_column: Annotated[str | None, _column("the questions.")] = None,
    answer_column: Annotated[
        list[str] | None, _column("the answers. Repeat it for the fields of a JSON object.")
    ] = None,
    option_column: Annotated[list[str] | None, _column("a choice's options. Repeatable.")] = None,
    tag_column: Annotated[list[str] | None, _column("tags. Repeatable.")] = None,
    id_column: Annotated[str | None, _column("the tasks' ids.")] = None,
    sheet: Annotated[
        Path | None, typer.Option(help="The sheet, if not the only one in SOURCE.")
    ] = None,
    worksheet: Annotated[str | None, typer.Option(help="The tab of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of text files. Default: UTF-8.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark: . or ,")] = None,
    dates: Annotated[
        str | None, typer.Option(help="dmy or mdy for 01/02/2024, or text to keep it.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write a task file from your own pictures and answers.

    SOURCE is a folder of pictures with a CSV, TSV or Excel sheet, with a .json or .txt answer
    beside each, or with a folder per class; a VLMEvalKit TSV; a Hugging Face dataset's Parquet
    files; or a ZIP of any of these.
    """
    from pytest_vlm.running import Project
    from pytest_vlm.tasks.importers import ImportOptions, import_tasks

    options = ImportOptions(
        out=out,
        overwrite=overwrite,
        limit=limit,
        skip_missing=skip_missing,
        sheet=sheet,
        worksheet=worksheet,
        encoding=encoding or ImportOptions().encoding,
        decimal=_one_of("--decimal", decimal, ".", ","),
        dates=_one_of("--dates", dates, "dmy", "mdy", "text"),
        media_columns=tuple(media_column or ()),
        prompt_column=prompt_column,
        answer_columns=tuple(answer_column or ()),
        option_columns=tuple(option_column or ()),
        tag_columns=tuple(tag_column or ()),
        id_column=id_column,
        prompt=prompt,
        scorer=scorer,
    )
    project = Project.open(config)
    folders = (path for path in project.task_paths if path.suffix != ".jsonl")
    folder = Path(os.path.relpath(next(folders, project.root / "tasks")))
    show(_account(import_tasks(source, folder, project.scorers, options)))


def _one_of(option: str, value: str | None, *allowed: str) -> Any:
    if value is not None and value not in allowed:
        raise UsageError(f"{option} can't be {value!r}: use {' or '.join(map(repr, allowed))}")
    return value


def _account(imported: Imported) -> Iterator[tuple[str, str]]:
    from pytest_vlm.report.text import as_json, clip, one_line

    columns = imported.columns
    yield f"Read {one_line(imported.source)}", ""
    choices: dict[str, Sequence[str | None]] = {
        "media column": columns.media,
        "prompt column": [columns.prompt, columns.hint],
        "option columns": columns.options,
        "answer column" + "s" * (len(columns.answers) > 1): columns.answers,
        "tag columns": columns.tags,
        "id column": [columns.id],
        "kept as metadata": columns.metadata,
        "prompt": [imported.prompt],
        "scorer": imported.scorers,
        "first answer": [clip(as_json(imported.first_expected), 200)] if columns.answers else [],
    }
    for role, names in choices.items():
        if text := ", ".join(filter(None, names)):
            yield f"  {role:<17} {one_line(text)}", ""
    for note in imported.notes:
        yield one_line(note), "yellow"
    path = imported.path.as_posix()
    yield f"Wrote {imported.tasks:,} task{'s' * (imported.tasks != 1)} to {path}", "green"
    quoted = f'"{path}"' if os.name == "nt" else shlex.quote(path)
    local = find_spec("transformers") is not None
    backend = "smolvlm2" if local else "mock"
    yield f"Next: pytest {quoted} --vlm-backend={backend} --vlm-report", "bold"
    if not local:
        yield "`mock` is a dry run. For a real model, give --vlm-backend=openai:MODEL@URL", ""

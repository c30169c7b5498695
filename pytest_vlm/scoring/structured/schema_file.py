"""A schema that a task names by its path."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.nesting import MAX_DEPTH, too_deep

MAX_BYTES = 4 * 2**20


def read_schema(reference: str, folders: Sequence[Path]) -> dict[str, Any]:
    """The same object for every task that names the same, unchanged file."""
    if "://" in reference:
        raise TaskError("a `schema` is never fetched: save it beside the task file, and name that")
    for folder in folders:
        path = folder / reference.replace("\\", "/")
        try:
            if path.is_file():
                status = path.stat()
                schema = _read(path, status.st_mtime_ns, status.st_size)
                break
        except (OSError, ValueError) as error:
            schema = f"can't be read ({getattr(error, 'strerror', error)}): check its path"
            break
    else:
        schema = "was not found: give a path relative to the task file, or the schema itself"
    if isinstance(schema, str):
        raise TaskError(f"the schema {reference[:200]!r} {schema}")
    return schema


@lru_cache(maxsize=256)
def _read(path: Path, modified: int, size: int) -> dict[str, Any] | str:
    """The schema, or what is wrong with it, which is then also found only once."""
    if size > MAX_BYTES:
        return f"is over {MAX_BYTES >> 20} MiB: keep only what the task needs"
    try:
        schema = msgspec.json.decode(path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        return "is not UTF-8 text: save it as UTF-8"
    except (msgspec.DecodeError, RecursionError) as error:
        return f"is not valid JSON: mend it ({error})"
    if too_deep(schema):
        return f"nests more than {MAX_DEPTH} deep: use $defs and $ref"
    return schema if isinstance(schema, dict) else "is not a JSON object: write it as {...}"

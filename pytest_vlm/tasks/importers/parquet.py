"""A Hugging Face dataset's Parquet files -> a table, a few rows in memory at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import TaskError, UsageError, missing_extra
from pytest_vlm.tasks.importers.embedded import Embedded
from pytest_vlm.tasks.importers.table import Row, Table, some

_SHARD = re.compile(r"[-_]?[0-9]+(?:-of-[0-9]+.*)?$")
_BATCH_ROWS = 16


def read_parquet(paths: Sequence[Path], embedded: Embedded, limit: int | None) -> Table:
    name = paths[0].name if len(paths) == 1 else f"{len(paths)} Parquet files"
    table = Table(name=name, columns=[], rows=[], typed=True)
    table.rows = list(islice(_rows(paths, table, embedded), limit))
    return table


def _rows(paths: Sequence[Path], table: Table, embedded: Embedded) -> Iterator[Row]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise UsageError(missing_extra("parquet", "Importing Parquet files")) from None

    splits = {path: _SHARD.sub("", path.stem) or path.parent.name for path in paths}
    file_columns: list[str] = []
    for path in paths:
        try:
            with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                names = file.schema_arrow.names
                if file_columns and set(names) != set(file_columns):
                    raise TaskError(
                        f"{path.name} and {paths[0].name} have different columns "
                        f"({some(sorted(set(names) ^ set(file_columns)))}): import each by itself"
                    )
                file_columns = names
                # Several splits in one import stay apart as tags.
                tagged = len(set(splits.values())) > 1 and "tag" not in names
                table.columns = [*names, "tag"] if tagged else names
                table.classes = _classes(file.schema_arrow.metadata)
                batches = file.iter_batches(_BATCH_ROWS)
                for number, cells in enumerate((r for b in batches for r in b.to_pylist()), 1):
                    values = {
                        c: _value(v, table.classes.get(c), embedded) for c, v in cells.items()
                    }
                    yield Row(f"{path.name}:{number}", {"tag": splits[path], **values})
        except (pyarrow.ArrowException, OSError) as error:
            raise TaskError(
                f"{path.name} can't be read as Parquet ({error}): download it again, with "
                "`git lfs pull` if it came from a clone"
            ) from None


def _classes(metadata: dict[bytes, bytes] | None) -> dict[str, list[str]]:
    """The names behind each ClassLabel column's numbers."""
    try:
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        return {
            column: list(feature["names"])
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _value(cell: Any, classes: list[str] | None, embedded: Embedded) -> Any:
    if classes and isinstance(cell, int):
        return classes[cell] if 0 <= cell < len(classes) else None  # -1 is a hidden label
    if cell == "" or cell != cell:  # NaN is how pandas leaves a number out
        return None
    return embedded.unpack(cell)

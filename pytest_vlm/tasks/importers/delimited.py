"""A CSV or TSV file -> its lines of cells."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from pytest_vlm.core.errors import TaskError, UsageError

MAX_CELL = 400_000_000  # room for pictures in base64

_DELIMITERS = "\t;,|"  # the earlier wins a tie, since commas also stand within values
_SAMPLED_LINES = 50
_SAMPLED_CHARACTERS = 4_000_000


def delimiter_of(path: Path, encoding: str) -> str:
    """The one that splits the most lines. `csv.Sniffer` is misled by titles and decimal commas."""
    with _opened(path, encoding) as file:
        sample = file.read(_SAMPLED_CHARACTERS)
        lines = sample.splitlines(keepends=True)

        def split_lines(delimiter: str) -> int:
            rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            return sum(len(row) > 1 for row in islice(rows, _SAMPLED_LINES))

        if sample[:4].lower() == "sep=" and sample[4:5] in tuple(_DELIMITERS):  # Excel's hint
            return sample[4]
        best = max(_DELIMITERS, key=split_lines)
        return best if split_lines(best) else ","


def delimited_lines(path: Path, encoding: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    with _opened(path, encoding) as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        number = 1
        try:
            for cells in reader:
                yield number, cells
                number = reader.line_num + 1
        except csv.Error as error:
            raise TaskError(
                f"{path.name}:{number}: a quoted cell doesn't end where it should ({error}): "
                'close its quote, and write a quote within it as ""'
            ) from None


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise TaskError(
            f"{name} is not {encoding.removesuffix('-sig').upper()} text: save it as UTF-8, or "
            "give its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None


def check_encoding(encoding: str) -> None:
    try:
        "text".encode(encoding)
    except LookupError:
        raise UsageError(f"unknown --encoding {encoding!r}: try cp1252 or utf-16") from None


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    limit = csv.field_size_limit(MAX_CELL)
    try:
        with decoding(path.name, encoding), path.open(encoding=encoding) as file:
            yield file
    finally:
        csv.field_size_limit(limit)

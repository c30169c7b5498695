"""JSON lines that are appended one at a time and survive a kill.

Each line ends with a `crc` field over itself and the line before, so that a changed or removed
line shows even in a run that never got to write its digest. Half a last line is no line.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from pytest_vlm.core.errors import UsageError

T = TypeVar("T")
_SEAL_LENGTH = len(b',"crc":"00000000"}\n')


def _sealed(opening: bytes, previous: bytes) -> bytes:
    crc = zlib.crc32(opening, zlib.crc32(previous[-_SEAL_LENGTH:]))
    return b'%s,"crc":"%08x"}\n' % (opening, crc)


def _whole_lines(path: Path) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))


def read_lines(path: Path, kind: type[T]) -> Iterator[T]:
    decoder = msgspec.json.Decoder(kind)
    for number, line in enumerate(_whole_lines(path), 1):
        try:
            yield decoder.decode(line)
        except ValueError as error:
            raise UsageError(
                f"{path}:{number}: this line is damaged ({error}); restore the file from a copy"
            ) from None


def changed_lines(path: Path) -> Iterator[int]:
    """The numbers of the lines that are not as they were written."""
    previous = b""
    for number, line in enumerate(_whole_lines(path), 1):
        if line != _sealed(line[:-_SEAL_LENGTH], previous):
            yield number
        previous = line


class LineFile:
    """Appends JSON objects. Each has reached the operating system when `append` returns."""

    def __init__(self, path: Path) -> None:
        self._previous, self._size = b"", 0
        for self._previous in _whole_lines(path):
            self._size += len(self._previous)
        self._file = path.open("ab", buffering=0)
        self._file.truncate(self._size)

    def append(self, encoded_object: bytes) -> None:
        line = _sealed(encoded_object[:-1], self._previous)
        try:
            rest = memoryview(line)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            self._file.truncate(self._size)  # so that a later line doesn't follow half of this one
            raise
        self._previous = line
        self._size += len(line)

    def close(self) -> None:
        self._file.close()

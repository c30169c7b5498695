"""Media as files on this machine: each URL fetched once, each file hashed once."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

from pytest_vlm.core.task import Digest, Media
from pytest_vlm.media import limits
from pytest_vlm.media.kinds import HEAD_BYTES, kind_of
from pytest_vlm.media.limits import BadMedia
from pytest_vlm.media.locate import is_url


class Contents(NamedTuple):
    path: Path
    digest: Digest
    kind: str
    data: bytes
    """All of an image. PDFs and videos are left on disk."""


class _Entry:
    __slots__ = ("digest", "download", "lock", "problem", "version")

    def __init__(self) -> None:
        self.lock = Lock()
        self.download: Path | None = None
        self.problem: str | None = None
        self.digest: Digest | None = None
        self.version: tuple[int, ...] = ()


class Files:
    def __init__(self) -> None:
        self._lock = Lock()
        self._entries: dict[str, _Entry] = {}
        self._downloads: TemporaryDirectory[str] | None = None

    def close(self) -> None:
        with self._lock:
            self._entries.clear()
            if self._downloads:
                self._downloads.cleanup()
                self._downloads = None

    def digest(self, media: Media) -> Digest:
        entry = self._entry(media)
        with entry.lock:
            return self._digest(entry, self._path(entry, media))

    def read(self, media: Media) -> Contents:
        entry = self._entry(media)
        with entry.lock:
            path = self._path(entry, media)
            with path.open("rb", buffering=0) as file:
                kind, data = kind_of(file.read(HEAD_BYTES)), None
                if kind not in ("PDF", "VIDEO"):
                    limits.check_bytes(file.seek(0, 2), limits.IMAGE_BYTES)
                    file.seek(0)
                    data = file.read()
            return Contents(path, self._digest(entry, path, data), kind, data or b"")

    def _entry(self, media: Media) -> _Entry:
        if not media.location:
            raise BadMedia("is not kept in a run folder: run its task file again")
        return self._entries.setdefault(media.location, _Entry())

    def _digest(self, entry: _Entry, path: Path, data: bytes | None = None) -> Digest:
        status = path.stat()
        version = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if entry.digest is None or entry.version != version:
            limits.check_bytes(status.st_size, limits.FILE_BYTES)
            if data is None:
                with path.open("rb", buffering=0) as file:
                    sha256 = hashlib.file_digest(file, "sha256")
            else:
                sha256 = hashlib.sha256(data)
            entry.digest, entry.version = Digest(sha256.hexdigest(), status.st_size), version
        return entry.digest

    def _path(self, entry: _Entry, media: Media) -> Path:
        if not is_url(media.location):
            return Path(media.location)
        if entry.problem:
            raise BadMedia(entry.problem)
        if entry.download is None:
            from pytest_vlm.media.fetch import fetch

            path = self._download_path(entry, media)
            try:
                fetch(media.location, path)
            except BadMedia as error:
                entry.problem = str(error)
                path.unlink()
                raise
            entry.download = path
        return entry.download

    def _download_path(self, entry: _Entry, media: Media) -> Path:
        with self._lock:
            if self._downloads is None:
                self._downloads = TemporaryDirectory("", "pytest-vlm-", ignore_cleanup_errors=True)
            suffix = Path(media.name).suffix  # for a user's own backend, which may go by it
            return Path(self._downloads.name, f"{id(entry):x}{suffix}")

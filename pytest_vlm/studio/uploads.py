"""Files dropped on the page, kept until Studio ends."""

import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PureWindowsPath

import psutil
from fastapi import HTTPException

from pytest_vlm.core.task import Media
from pytest_vlm.studio.bounds import is_plain

MAX_FILE_BYTES = 256 * 2**20
MAX_TOTAL_BYTES = 8 * 2**30
# Media is known by its bytes, so any other ending can go: pytest would import a conftest.py.
MEDIA_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|png|gif|webp|bmp|tiff?|hei[cf]|avif|pdf|mp4|m4v|mov|mkv|webm|avi|mpe?g)"
)


@dataclass(frozen=True)
class Upload:
    sha256: str
    path: Path
    size: int

    @property
    def id(self) -> str:
        return self.path.parent.name

    @property
    def media(self) -> Media:
        return Media(self.path.name, str(self.path))


def portable_name(given: str) -> str:
    """The last step of a browser's file name, fit for any file system and for a task line."""
    path = PureWindowsPath(given)
    stem = re.sub(r"[^\w-]+", "-", path.stem).strip("-")[:48] or "picture"
    suffix = path.suffix.lower() if MEDIA_SUFFIX.fullmatch(path.suffix.lower()) else ""
    return stem + suffix if is_plain(stem + suffix) else f"_{stem}{suffix}"


class Uploads:
    def __init__(self, scratch: Callable[[], Path]) -> None:
        self.scratch = scratch
        self.held: dict[str, Upload] = {}

    @cached_property
    def folder(self) -> Path:
        for left in self.scratch().glob("uploads-*"):  # by a Studio that was killed
            if (owner := left.name.split("-")[1]).isdecimal() and not psutil.pid_exists(int(owner)):
                shutil.rmtree(left, ignore_errors=True)
        return Path(tempfile.mkdtemp(prefix=f"uploads-{os.getpid()}-", dir=self.scratch()))

    async def add(self, name: str, body: AsyncIterator[bytes]) -> Upload:
        path = Path(tempfile.mkdtemp(dir=self.folder)) / portable_name(name)
        digest, size = sha256(), 0
        try:
            with path.open("wb") as file:
                async for chunk in body:
                    digest.update(chunk)
                    size += file.write(chunk)
        except BaseException:
            shutil.rmtree(path.parent)
            raise
        upload = Upload(digest.hexdigest(), path, size)
        self.held[upload.id] = upload
        while sum(held.size for held in self.held.values()) > MAX_TOTAL_BYTES:
            self.remove(next(iter(self.held)))
        return upload

    def get(self, upload_id: str) -> Upload:
        if upload := self.held.get(upload_id):
            return upload
        raise HTTPException(404, "Studio no longer holds that file: add it again")

    def remove(self, upload_id: str) -> None:
        shutil.rmtree(self.held.pop(upload_id).path.parent, ignore_errors=True)

    def close(self) -> None:
        if "folder" in vars(self):
            shutil.rmtree(self.folder, ignore_errors=True)

"""Facts that are slow to find, kept on disk so that a cached rerun needs no model."""

import hashlib
import json
import uuid
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

SMALL_BYTES = 32 * 2**20


def _place(key: object) -> Path:
    from huggingface_hub import constants

    name = hashlib.sha256(json.dumps(key).encode()).hexdigest()
    return Path(constants.HF_ASSETS_CACHE, "pytest-vlm", f"{name}.json")


def recall(key: object) -> Any:
    try:
        return json.loads(_place(key).read_bytes())
    except (OSError, ValueError):
        return None


def remember(key: object, value: object) -> None:
    place = _place(key)
    with suppress(OSError):  # a read-only cache costs time, nothing else
        place.parent.mkdir(parents=True, exist_ok=True)
        draft = place.with_suffix(f".{uuid.uuid4().hex}")
        draft.write_text(json.dumps(value), encoding="utf-8")
        draft.replace(place)


def file_digest(path: Path, *, quick: bool = False) -> str | None:
    """A file's SHA-256. If `quick`, None for a large file that is new or was touched since."""
    stat = path.stat()
    stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
    if stat.st_size <= SMALL_BYTES:
        return _hash(path, *stamp)
    key = ["digest", str(path.resolve())]
    known = recall(key)
    if known and known["stamp"] == stamp:
        return str(known["sha256"])
    if quick:
        return None
    digest = _hash(path, *stamp)
    remember(key, {"stamp": stamp, "sha256": digest})
    return digest


@lru_cache(maxsize=256)
def _hash(path: Path, *stamp: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        # Large pieces, since each one waits for the GIL while torch is being imported.
        while piece := file.read(2**24):
            digest.update(piece)
    return digest.hexdigest()

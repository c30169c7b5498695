"""A task's reference to a file or URL -> Media. Nothing is opened."""

import mimetypes
import os
import re
import stat
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.task import Media
from pytest_vlm.media import limits

_URL = re.compile(r"https?://|data:", re.IGNORECASE)
_OTHER_URL = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_PAGES = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_DATA_URL = re.compile(r"data:([^;,]*)[^,]*,", re.IGNORECASE)


def is_url(reference: str) -> bool:
    return _URL.match(reference) is not None


def locate(reference: str, folders: Sequence[Path], root: Path) -> Media:
    """Find `reference` in the first of `folders` that has it, and name it relative to `root`."""
    target, pages = _split_pages(reference)
    if not target.strip():
        raise TaskError("a media path is empty: name a file, or leave it out")
    if is_url(target):
        return Media(_url_label(target), target, pages)
    if scheme := _OTHER_URL.match(target):
        raise TaskError(f"media can't be a {scheme[1]}: URL: use a path, or http(s): or data:")
    path = _find(target, folders)
    return Media(path_label(path, root), str(path), pages)


def path_label(path: Path, root: Path) -> str:
    """A stable name for an absolute path, which doesn't spell that path out."""
    prefix = f"{root}{os.sep}"
    if str(path).startswith(prefix) and ".." not in path.parts:
        return str(path).removeprefix(prefix).replace(os.sep, "/")
    path, root = path.parent.resolve() / path.name, root.resolve()
    if path.anchor == root.anchor and path.parts[1:2] == root.parts[1:2]:
        return Path(os.path.relpath(path, root)).as_posix()
    return f"{_fingerprint(str(path.parent))}/{path.name}"


def _split_pages(reference: str) -> tuple[str, tuple[int, int] | None]:
    target, mark, pages = reference.rpartition("#page=")
    if not mark:
        return reference, None
    match = _PAGES.fullmatch(pages)
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 1 <= first <= last:
        raise TaskError(
            f"'#page={pages[:20]}' names no pages: write #page=2 or #page=2-3, counting from 1"
        )
    return target, (first, last)


def _url_label(url: str) -> str:
    if url[:5].lower() == "data:":
        if not (match := _DATA_URL.match(url)):
            raise TaskError("a data: URL has no content: write data:image/png;base64,...")
        return f"data-{_fingerprint(url)}{mimetypes.guess_extension(match[1]) or ''}"
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = None
    if not parts or not parts.hostname:
        raise TaskError("a media URL has no valid host: write https://HOST/PATH")
    # Passwords, signatures and tokens may stand anywhere but in the host and a file's name.
    file = re.search(r"/[\w.%-]{1,80}\.\w{3,4}$", parts.path, re.ASCII)
    return f"{parts.hostname}/{_fingerprint(url)}{file[0] if file else ''}"


def _fingerprint(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]


def _find(target: str, folders: Sequence[Path]) -> Path:
    # A task file written on Windows has backslashes.
    spellings = dict.fromkeys([target, target.replace("\\", "/")])
    places = [Path(folder, spelling) for spelling in spellings for folder in folders or [Path()]]
    if target.startswith("~"):
        places.append(Path(os.path.expanduser(target)))
    for place in places:
        try:
            status = place.stat()
        except PermissionError:
            raise TaskError(f"media '{target}' can't be read: check its permissions") from None
        except (OSError, ValueError):
            continue
        if not stat.S_ISREG(status.st_mode):
            raise TaskError(f"media '{target}' is not a file: name each file, in a list")
        try:
            limits.check_bytes(status.st_size, limits.FILE_BYTES)
        except limits.BadMedia as error:
            raise TaskError(f"media '{target}' {error}") from None
        return place.parent.resolve() / place.name if ".." in place.parts else place.absolute()
    near = next(filter(None, map(_near_miss, places)), None)
    remedy = f"did you mean '{near}'?" if near else "give its path relative to the task file"
    raise TaskError(f"media file '{target[:200]}' not found: {remedy}")


def _near_miss(path: Path) -> str | None:
    """The file beside `path` that differs from it in case, accents' form or extension."""
    try:
        return _names_by_stem(path.parent, path.parent.stat().st_mtime_ns).get(loose(path.stem))
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=16)
def _names_by_stem(folder: Path, _modified: int) -> dict[str, str]:
    return {loose(path.stem): path.name for path in sorted(folder.iterdir())}


def loose(name: str) -> str:
    """A file's name without what differs between machines and typists."""
    return unicodedata.normalize("NFC", name).casefold().strip()

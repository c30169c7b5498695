"""A ZIP -> a folder, with no path out of it, no links and a bounded size."""

import re
import shutil
import stat
import zlib
from pathlib import Path, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pytest_vlm.core.errors import TaskError

MAX_ENTRIES = 500_000
MAX_BYTES = 50 * 10**9
MAX_RATIO = 100
RATIO_FROM_BYTES = 100 * 10**6


def extract(archive: Path, folder: Path) -> None:
    try:
        with ZipFile(archive) as zipped:
            check_size(archive, zipped)
            targets = [(entry, _target(archive, entry, folder)) for entry in zipped.infolist()]
            for entry, target in targets:
                if not entry.filename.endswith(("/", "\\")):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # zipfile reads no more than the size that was stated and checked.
                    with zipped.open(entry) as source, target.open("xb") as file:
                        shutil.copyfileobj(source, file)
    except (BadZipFile, zlib.error, EOFError, UnicodeError) as error:
        raise TaskError(f"{archive.name} is a damaged ZIP ({error}): make it again") from None


def check_size(archive: Path, zipped: ZipFile) -> None:
    size = sum(entry.file_size for entry in zipped.infolist())
    if len(zipped.infolist()) > MAX_ENTRIES or size > MAX_BYTES:
        limit = f"{MAX_ENTRIES:,} files and {MAX_BYTES // 10**9} GB"
    elif size > max(RATIO_FROM_BYTES, MAX_RATIO * archive.stat().st_size):
        limit = f"{MAX_RATIO} times its own size"
    else:
        return
    raise TaskError(
        f"{archive.name} unpacks to {size // 10**6:,} MB, and the limit is {limit}: "
        "if you trust it, import its contents as plain files"
    )


def _target(archive: Path, entry: ZipInfo, folder: Path) -> Path:
    name = PureWindowsPath(entry.filename)  # which knows both slashes, and drives
    if name.anchor or any(re.match(r"\.\.[. ]*$|.:", part) for part in name.parts):
        problem = "leads out of the archive's folder"
    elif stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        problem = "is a link, not a file"
    elif entry.flag_bits & 1:
        problem = "needs a password"
    elif entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        problem = "is compressed by an unusual method"
    else:
        return folder.joinpath(*name.parts)
    raise TaskError(
        f"{archive.name}: {entry.filename!r} {problem}: make an ordinary ZIP of plain files"
    )

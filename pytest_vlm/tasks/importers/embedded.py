"""Pictures that stand inside a table -> files, so that no table is held in memory with them."""

import base64
import re
from hashlib import sha256
from pathlib import Path
from typing import Any

from pytest_vlm.media import suffix_of

_BASE64_START = re.compile(r"""\[?\s*['"]?(?:data:[\w/+.-]+;base64,)?([A-Za-z0-9+/]{32})""")
_BETWEEN_PICTURES = re.compile(r"""['"]\s*,\s*['"]""")
_SHORTEST = 48


class Embedded:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def keep(self, data: bytes) -> Path:
        """Named by content: a table's own names for its pictures are often shared, or unsafe."""
        path = self.folder / f"{sha256(data).hexdigest()[:16]}{suffix_of(data)}"
        if not path.exists():
            self.folder.mkdir(exist_ok=True)
            path.write_bytes(data)
        return path

    def unpack(self, cell: Any) -> Any:
        """A cell's pictures as paths, whether bytes, base64 or a list of those. Else the cell."""
        if isinstance(cell, bytes):
            return self.keep(cell)
        if isinstance(cell, dict) and "bytes" in cell:  # a Hugging Face Image or Video
            return self.keep(cell["bytes"]) if cell["bytes"] else cell.get("path")
        if isinstance(cell, list):
            return [self.unpack(each) for each in cell]
        if isinstance(cell, str) and len(cell) >= _SHORTEST and _starts_a_picture(cell):
            parts = _BETWEEN_PICTURES.split(cell.strip("[]'\" "))
            try:
                return [self.keep(base64.b64decode(p.rpartition(",")[2] + "==")) for p in parts]
            except ValueError:
                return "(damaged base64)"
        return cell


def _starts_a_picture(cell: str) -> bool:
    match = _BASE64_START.match(cell)
    return bool(match and suffix_of(base64.b64decode(match[1])))

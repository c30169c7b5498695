"""build.json: the files that a report made."""

from pathlib import Path

import msgspec

from pytest_vlm.records.layout import BUILD


class _Build(msgspec.Struct):
    files: dict[str, str]


def built_files(folder: Path) -> dict[str, str]:
    """Their digests by name; none without a build.json. Raises ValueError if it is damaged."""
    try:
        return msgspec.json.decode((folder / BUILD).read_bytes(), type=_Build).files
    except FileNotFoundError:
        return {}

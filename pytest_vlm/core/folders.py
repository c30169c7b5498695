"""Telling a run folder from any other."""

from pathlib import Path

RECORDS = "records.jsonl"
MANIFEST = "manifest.json"


def is_run_folder(path: Path) -> bool:
    return (path / RECORDS).is_file() and (path / MANIFEST).is_file()


def make_private_folder(path: Path) -> None:
    """One that git ignores."""
    path.mkdir(parents=True, exist_ok=True)
    if not (path / ".gitignore").exists():
        (path / ".gitignore").write_bytes(b"# This holds private answers and pictures.\n*\n")

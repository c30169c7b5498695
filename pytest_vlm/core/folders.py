"""Telling a run folder from any other."""

from pathlib import Path

RECORDS = "records.jsonl"
MANIFEST = "manifest.json"


def is_run_folder(path: Path) -> bool:
    return (path / RECORDS).is_file() and (path / MANIFEST).is_file()

"""The run folder, its manifest, and the answer cache."""

from pytest_vlm.records.manifest import CandidateEntry, Environment, Manifest
from pytest_vlm.records.reader import find_runs, integrity_problems, read_manifest, read_run
from pytest_vlm.records.review import Review, Verdict, append_verdict, finish_review, read_review
from pytest_vlm.records.run import Run, planned_slots
from pytest_vlm.records.writer import (
    RunWriter,
    is_running,
    new_run_folder,
    write_run,
    write_summary,
)

__all__ = [
    "CandidateEntry",
    "Environment",
    "Manifest",
    "Review",
    "Run",
    "RunWriter",
    "Verdict",
    "append_verdict",
    "find_runs",
    "finish_review",
    "integrity_problems",
    "is_running",
    "new_run_folder",
    "planned_slots",
    "read_manifest",
    "read_review",
    "read_run",
    "write_run",
    "write_summary",
]

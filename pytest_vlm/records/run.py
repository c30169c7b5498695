"""A run folder's contents, in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Task
from pytest_vlm.records.manifest import Manifest
from pytest_vlm.records.review import Review


@dataclass
class Run:
    manifest: Manifest
    tasks: dict[str, Task]
    """By key, in the order of their files."""
    records: list[Record]
    """Every attempt, in the order in which they ended."""
    review: Review = field(default_factory=Review)
    baseline: bytes | None = None
    """The stored copy of the baseline that this run is judged against."""
    path: Path | None = None

    @cached_property
    def counted(self) -> dict[Slot, Record]:
        """The last final record of each slot."""
        return {record.slot: record for record in self.records if record.final}

"""A run folder's contents, in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from pytest_vlm.core.options import Options
from pytest_vlm.core.record import Record, Slot
from pytest_vlm.core.task import Media, Task
from pytest_vlm.media import MOVES_BOXES
from pytest_vlm.records.layout import thumbnail_paths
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
        """The last final record of each slot, less those of tasks that were skipped after all."""
        left_out = self.left_out()
        return {
            record.slot: record
            for record in self.records
            if record.final and not (left_out and (record.key, record.candidate) in left_out)
        }

    def recount(self) -> None:
        """Call it after changing the records or the selection."""
        vars(self).pop("counted", None)

    def left_out(self) -> set[tuple[str, str]]:
        """The pairs of task key and candidate that are no part of this run."""
        return {(key, name) for name, keys in self.manifest.unselected.items() for key in keys}

    def missing(self) -> list[Slot]:
        """The planned slots that have no final record."""
        left_out = self.left_out()
        return [
            slot
            for key, task in self.tasks.items()
            for name in self.manifest.candidates
            if (key, name) not in left_out
            for slot in planned_slots(task, name, self.manifest.options)
            if slot not in self.counted
        ]

    def thumbnails(self, media: Media) -> list[Path]:
        """The small JPEGs kept of it, if any."""
        return list(takewhile(Path.is_file, thumbnail_paths(self.path, media))) if self.path else []


def planned_slots(task: Task, candidate: str, options: Options) -> list[Slot]:
    """What one task costs one candidate: its repetitions, then each kind of damage once."""
    where = (task.file, task.id, candidate)
    slots = [Slot(*where, "measure", number + 1) for number in range(options.repetitions)]
    for damage in options.perturb if task.media else ():
        if not (damage in MOVES_BOXES and task.scoring.get("type") == "box"):
            slots.append(Slot(*where, "perturbed", 1, damage))
    return slots

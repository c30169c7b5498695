"""The data behind the page's task explorer, sized so that a large run still opens quickly."""

from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from pytest_vlm.analysis import Summary
from pytest_vlm.core.exchange import Frame
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Media, Task
from pytest_vlm.records import Run
from pytest_vlm.report import units
from pytest_vlm.report.describe import expectation, field_differences, hint, lettered_options
from pytest_vlm.report.standing import ranked, series
from pytest_vlm.report.text import clip, printable

TEXT_BUDGET = 12_000_000
"""Characters for all prompts and answers. Each gets its share, within the two bounds below."""
SHORTEST, LONGEST = 240, 8000
PICTURE_BUDGET = 16_000_000
MOST_PICTURES_A_TASK = 12

Box = tuple[float, ...]
"""Left, top, right and bottom, in percent of the picture."""


class Answer(Struct, omit_defaults=True):
    candidate: int
    outcome: str
    figures: str
    text: str = ""
    missed: bool = False
    notes: tuple[int, ...] = ()
    diff: tuple[str, ...] = ()
    box: Box | None = None


class Entry(Struct, omit_defaults=True):
    """One task. Numbers point into the shared lists of texts and pictures."""

    id: str
    file: int
    prompt: int
    expected: int
    answers: list[Answer]
    media: str = ""
    tags: tuple[str, ...] = ()
    pictures: tuple[int, ...] = ()
    box: Box | None = None
    disagree: bool = False
    suspect: bool = False
    blind: bool = False


def explorer_json(run: Run, summary: Summary, media: bool) -> str:
    """JSON that is safe inside a `<script>` element."""
    names = [name for name, _ in ranked(summary)]
    builder = _Builder(run, summary, media)
    tasks = [builder.entry(task, names) for task in run.tasks.values()]
    data = {
        "candidates": [{"name": printable(n), "series": series(summary)[n]} for n in names],
        "tasks": tasks,
        "texts": list(builder.texts),
        "pictures": builder.pictures,
    }
    return msgspec.json.encode(data).replace(b"<", rb"\u003c").decode()


class _Builder:
    def __init__(self, run: Run, summary: Summary, media: bool) -> None:
        self.run = run
        self.suspects = {suspect.task for suspect in summary.suspect_labels}
        self.blind = {name: set(c.answered_blank) for name, c in summary.candidates.items()}
        self.records: dict[tuple[str, str, str], list[Record]] = {}
        self.grades: dict[tuple[str, str, str, int], Record] = {}
        for record in run.counted.values():
            place = (record.task_file, record.task_id, record.candidate)
            if record.phase == "measure":
                self.records.setdefault(place, []).append(record)
            elif record.phase == "judge":
                self.grades[*place, record.repetition] = record
        pieces = len(run.tasks) + sum(map(len, self.records.values()))
        self.limit = max(SHORTEST, min(LONGEST, TEXT_BUDGET // max(pieces, 1)))
        self.texts: dict[str, int] = {}
        self.pictures: list[str] = []
        self.shown: dict[str, list[int]] = {}
        self.room = PICTURE_BUDGET if media and not run.manifest.options.no_media else 0

    def entry(self, task: Task, names: list[str]) -> Entry:
        results = [self.records.get((task.file, task.id, name), []) for name in names]
        frame = next((r.frame for records in results for r in records if r.frame), None)
        pictures = [index for media in task.media for index in self._pictures(media)]
        options = lettered_options(task) if task.options else ()
        return Entry(
            id=printable(task.id),
            file=self._shared(task.file),
            prompt=self._shared("\n".join([task.prompt, *options])),
            expected=self._shared(expectation(task)),
            answers=[
                self._answer(index, same, len(records))
                for index, records in enumerate(results)
                for same in _alike(records)
            ],
            media=self._short(", ".join(media.label for media in task.media)),
            tags=task.tags,
            pictures=tuple(pictures[:MOST_PICTURES_A_TASK]),
            box=_box(task.expected, frame) if task.scoring.get("type") == "box" else None,
            disagree=len({_stance(records) for records in results if records}) > 1,
            suspect=task.key in self.suspects,
            blind=any(task.key in keys for keys in self.blind.values()),
        )

    def _answer(self, candidate: int, same: list[Record], repetitions: int) -> Answer:
        record = same[0]
        details = record.details
        figures = []
        if record.score not in (None, 0, 1):
            figures.append(f"{record.score:.2f}")
        if repetitions > 1:
            figures.append(f"{len(same)} of {repetitions} times")
        elif record.latency_ms is not None and record.timing != "reused":
            figures.append(units.duration(record.latency_ms))
        error = record.error and f"{record.status}: {record.error}"
        notes = [error, details.get("reason"), hint(record), self._grade(record)]
        if record.key in self.blind[record.candidate]:
            notes.append("It got this right with the picture blanked.")
        return Answer(
            candidate=candidate,
            outcome=record.outcome,
            figures=" · ".join(figures),
            text=self._short((record.response or "").strip()),
            missed=record.outcome not in ("correct", "unscored"),
            notes=tuple(self._shared(str(note)) for note in notes if note),
            diff=self._diff(details["diff"]) if details.get("diff") else (),
            box=_box(details.get("box"), record.frame),
        )

    def _diff(self, differences: object) -> tuple[str, ...]:
        most = max(3, self.limit // 60)
        return tuple(map(printable, field_differences(differences, most)))

    def _grade(self, record: Record) -> str | None:
        place = (record.task_file, record.task_id, record.candidate, record.repetition)
        if not (graded := self.grades.get(place)):
            return None
        if graded.status != "ok":
            return f"The judge failed: {graded.error}"
        return f"Judge: {units.score(graded.score)}. {graded.details.get('reason') or ''}"

    def _short(self, text: str) -> str:
        return printable(clip(text, self.limit))

    def _shared(self, text: str) -> int:
        return self.texts.setdefault(self._short(text), len(self.texts))

    def _pictures(self, media: Media) -> list[int]:
        if self.room > 0 and media.label not in self.shown:
            first = len(self.pictures)
            for path in self.run.thumbnails(media):
                encoded = b64encode(path.read_bytes()).decode()
                self.pictures.append(f"data:image/jpeg;base64,{encoded}")
                self.room -= len(encoded)
            self.shown[media.label] = list(range(first, len(self.pictures)))
        return self.shown.get(media.label, [])


def _alike(records: list[Record]) -> Iterable[list[Record]]:
    """Repetitions that gave the same answer are shown once."""
    groups: dict[tuple[object, ...], list[Record]] = {}
    for record in records:
        groups.setdefault((record.response, record.status, record.score), []).append(record)
    return groups.values()


def _stance(records: list[Record]) -> frozenset[object]:
    """Candidates disagree if their scores differ, or without scores their words."""
    return frozenset(r.response if r.score is None else r.score for r in records)


def _box(corners: Any, frame: Frame | None) -> Box | None:
    match corners, frame:
        case [int() | float(), int() | float(), int() | float(), int() | float()], Frame():
            sides = (frame.width, frame.height) * 2
            return tuple(
                round(min(max(corner, 0), side) * 100 / side, 2)
                for corner, side in zip(corners, sides, strict=True)
            )
    return None

"""A baseline: the little of a run that later runs are judged against."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from pytest_vlm.analysis.answers import Answers, by_candidate
from pytest_vlm.analysis.figures import TimedKind
from pytest_vlm.analysis.timing import (
    finite,
    percentile,
    time_of,
    timed,
    timed_concurrency,
    timed_on,
)
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.task import Task, task_key
from pytest_vlm.records import Manifest, Run, read_run

MARK = "pytest_vlm_baseline"
_REMEDY = "Give a run folder, or the file that `pytest-vlm baseline RUN` writes."
Latency = float | Literal["timeout"] | None


class BaselineTask(Struct):
    file: str
    id: str
    subject: str
    """A digest of the media and the expected answer."""
    question: str
    """A digest of the wording and of how it is scored."""
    scores: dict[str, Annotated[float, Meta(ge=0, le=1)]]

    @property
    def key(self) -> str:
        return task_key(self.file, self.id)


class BaselineCandidate(Struct):
    hardware: str | None
    timing: TimedKind | None
    latency_ms: list[Latency]
    """Each task's median, in the order of `tasks`; empty if nothing was timed."""
    concurrency: int | None = None


class Baseline(Struct):
    pytest_vlm_baseline: Literal[1]
    candidates: dict[str, BaselineCandidate]
    tasks: list[BaselineTask]


def load_baseline(path: Path) -> bytes:
    """The baseline file's bytes for a run folder, or for such a file."""
    if path.is_dir():
        return encode_baseline(read_run(path))
    try:
        return _laid_out(decode_baseline(path.read_bytes(), path))
    except OSError as error:
        raise UsageError(f"Can't read {path} ({error.strerror}). {_REMEDY}") from None


def decode_baseline(content: bytes, source: Path) -> Baseline:
    try:
        return msgspec.json.decode(content.decode("utf-8-sig"), type=Baseline)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{source} is not a baseline in UTF-8 ({error}). {_REMEDY}") from None


def encode_baseline(run: Run) -> bytes:
    where = run.path or "The run"
    if not run.manifest.complete:
        raise UsageError(
            f"{where} is incomplete, so it is no baseline: finish it with --vlm-resume."
        )
    answers = by_candidate(run)
    if not any(its.scores and its.answered for its in answers.values()):
        raise UsageError(f"{where} holds no scored answer, so it is no baseline.")
    tasks = [
        BaselineTask(
            task.file,
            task.id,
            subject_digest(task, run.manifest),
            question_digest(task),
            {name: round(its.scores[key], 6) for name, its in answers.items() if key in its.scores},
        )
        for key, task in run.tasks.items()
    ]
    return _laid_out(Baseline(1, {name: _timings(its) for name, its in answers.items()}, tasks))


def task_latencies(answers: Answers) -> tuple[TimedKind | None, dict[str, float]]:
    """Each timed task's median latency."""
    kind, records = timed(answers)
    times: dict[str, list[float]] = defaultdict(list)
    for record in records:
        times[record.key].append(time_of(record) or 0.0)
    return kind, {key: percentile(sorted(values), 0.5) for key, values in times.items()}


def media_identity(task: Task, manifest: Manifest) -> list[tuple[str, tuple[int, int] | None]]:
    """A task's media by their bytes, or by name where those couldn't be read."""
    return [
        (digest.sha256 if (digest := manifest.media.get(media.name)) else media.name, media.pages)
        for media in task.media
    ]


def subject_digest(task: Task, manifest: Manifest) -> str:
    return _digest(media_identity(task, manifest), task.expected)


def question_digest(task: Task) -> str:
    return _digest(task.prompt, task.system, task.options, task.scoring)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:12]


def _timings(answers: Answers) -> BaselineCandidate:
    kind, medians = task_latencies(answers)

    def stored(key: str) -> Latency:
        if key not in medians:
            return None
        return "timeout" if finite(medians[key]) is None else round(medians[key], 1)

    hardware = timed_on(answers.run.manifest, answers.name)
    times = list(map(stored, answers.run.tasks)) if kind else []
    return BaselineCandidate(hardware, kind, times, timed_concurrency(answers, kind))


def _laid_out(baseline: Baseline) -> bytes:
    """A line a task, so that a diff shows which scores moved. Times, which all do, share a line."""

    def line(value: Any) -> str:
        return msgspec.json.format(msgspec.json.encode(value).decode(), indent=0)

    candidates = [f"    {line(name)}: {line(its)}" for name, its in baseline.candidates.items()]
    tasks = [f"    {line(task)}" for task in baseline.tasks]
    lines = (
        "{",
        f'  "{MARK}": 1,',
        '  "candidates": {',
        ",\n".join(candidates),
        "  },",
        '  "tasks": [',
        ",\n".join(tasks),
        "  ]",
        "}\n",
    )
    return "\n".join(lines).encode()

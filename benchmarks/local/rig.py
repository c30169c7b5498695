"""Running pytest-vlm and the plain loop on the same tasks, each as a whole process."""

import json
import statistics
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.rows import PYTEST, time_process
from pytest_vlm.core.record import Record
from pytest_vlm.records import read_run

Line = dict[str, Any]
CONFIG = '[candidates.int8]\nbackend = "smolvlm2"\nquantization = "int8"\ndevice = "cpu"\n'


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="pytest-vlm-bench-")


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch().name))


@cache
def smolvlm2() -> Path:
    """Downloaded before anything is timed."""
    from pytest_vlm.backends.local import PRESETS
    from pytest_vlm.backends.local.download import fetch

    return fetch(PRESETS["smolvlm2"], print)


@dataclass(frozen=True)
class Ours:
    seconds: float
    records: list[Record]
    folder: Path

    @property
    def texts(self) -> dict[str, str | None]:
        return {record.task_id: record.response for record in self.records}

    @property
    def score(self) -> float:
        return statistics.mean(record.score or 0 for record in self.records)

    @property
    def working_seconds(self) -> float:
        """From the first request to the last answer, which leaves loading out."""
        return max(r.ended_at for r in self.records) - min(r.started_at for r in self.records)

    @property
    def peak_mib(self) -> float:
        return max(record.peak_memory_mib or 0 for record in self.records)


def run_ours(
    lines: Sequence[Line],
    backend: str,
    *options: str,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Ours:
    """Every cache is empty, remembered digests too, unless an earlier run's `folder` is given."""
    if not backend.startswith("hf:"):
        smolvlm2()
    folder = folder or new_folder()
    _write(folder / "tasks.jsonl", lines)
    (folder / "vlm.toml").write_text(CONFIG, encoding="utf-8")
    command = [*PYTEST, "tasks.jsonl", "-q", "--vlm-config=vlm.toml", f"--vlm-backend={backend}"]
    command += ["--vlm-out=run", "--vlm-overwrite", *options]
    timed = time_process(
        command, folder, {"HF_ASSETS_CACHE": str(folder / "assets"), **(environment or {})}
    )
    records = read_run(folder / "run").records
    return Ours(timed.seconds, [r for r in records if r.phase == "measure"], folder)


@dataclass(frozen=True)
class Loop:
    seconds: float
    answers: dict[str, dict[str, Any]]

    @property
    def texts(self) -> dict[str, str]:
        return {name: answer["text"] for name, answer in self.answers.items()}

    def scaled_to(self, *kinds: Sequence[Line]) -> float:
        """Its start-up, and each kind of task at the mean of those of that kind that it ran."""
        total = self.seconds - sum(answer["seconds"] for answer in self.answers.values())
        for lines in kinds:
            ran = [self.answers[line["id"]] for line in lines if line["id"] in self.answers]
            total += len(lines) * statistics.mean(answer["seconds"] for answer in ran)
        return total


def loop_command(model: Path, tasks: str, max_tokens: int, answers: Path | str) -> list[str]:
    script = Path(__file__).with_name("loop.py")
    return [str(part) for part in (sys.executable, script, model, tasks, max_tokens, answers)]


def run_loop(lines: Sequence[Line], model: Path, max_tokens: int) -> Loop:
    folder = new_folder()
    _write(folder / "tasks.jsonl", lines)
    timed = time_process(loop_command(model, "tasks.jsonl", max_tokens, "answers.json"), folder)
    return Loop(timed.seconds, json.loads((folder / "answers.json").read_bytes()))


def same_texts(ours: Mapping[str, str | None], theirs: Mapping[str, str]) -> tuple[int, int]:
    """How many of the tasks that both ran got the same words, and how many both ran."""
    both = ours.keys() & theirs.keys()
    return sum(ours[name] == theirs[name] for name in both), len(both)


def _write(path: Path, lines: Sequence[Line]) -> None:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")

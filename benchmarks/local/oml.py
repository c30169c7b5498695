"""OpenMultimodalLab's 102 tasks on SmolVLM2-500M. PYTEST_VLM_DATA names the folder with oml/."""

import json
import os
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.local.pages import beside_loop
from benchmarks.local.rig import Line, Ours, run_loop, run_ours, smolvlm2
from benchmarks.rows import Row

PUBLISHED_SCORE = 0.6895
MAX_TOKENS = 64
OPTIONS = ("--vlm-fast", f"--vlm-max-tokens={MAX_TOKENS}")
WORK = "OML's 102 tasks, SmolVLM2-500M"
NO_DATA = "not run: PYTEST_VLM_DATA is not set"


def fast_mode() -> Iterator[Row]:
    work = f"{WORK}, fast mode"
    if not (lines := _tasks()):
        yield Row(work, "", NO_DATA, None)
        return
    ours = run_ours(lines, "smolvlm2", *OPTIONS)
    again = run_ours(lines, "smolvlm2", *OPTIONS, folder=ours.folder)
    videos = [line for line in lines if line["media"][0].endswith(".avi")]
    kinds = ([line for line in lines if line not in videos], videos)
    third = [line for kind in kinds for line in random.Random(0).sample(kind, len(kind) // 3)]
    loop = run_loop(third, smolvlm2(), MAX_TOKENS)
    yield beside_loop(work, ours, loop, loop.scaled_to(*kinds), 5)

    same = _scores_as_published(ours)
    yield Row(
        "Its scores",
        f"{PUBLISHED_SCORE} ± 0.02, and 98 tasks as OML published them",
        f"{ours.score:.4f}, and {same} tasks",
        abs(ours.score - PUBLISHED_SCORE) <= 0.02 and same >= 98,
    )
    cached = sum(record.cached and record.timing == "reused" for record in again.records)
    yield Row(
        "The same command again",
        "under 2 s",
        f"{again.seconds:.2f} s; {cached} answers from the cache",
        again.seconds < 2 and again.texts == ours.texts,
    )


def int8_score() -> Iterator[Row]:
    work, target = f"{WORK}, int8", f"a score within 0.02 of {PUBLISHED_SCORE}"
    if not (lines := _tasks()):
        yield Row(work, target, NO_DATA, None)
        return
    ours = run_ours(lines, "int8", *OPTIONS)
    measured = f"{ours.score:.4f} in {ours.seconds:.0f} s; {_scores_as_published(ours)} tasks alike"
    yield Row(work, target, measured, abs(ours.score - PUBLISHED_SCORE) <= 0.02)


def _tasks() -> list[Line]:
    if not os.environ.get("PYTEST_VLM_DATA"):
        return []
    lines = _read("tasks.jsonl")
    return [{**line, "media": [str(_folder() / name) for name in line["media"]]} for line in lines]


def _scores_as_published(ours: Ours) -> int:
    published = {line["task_id"]: line["score"] for line in _read("smolvlm2-published.jsonl")}
    return sum(abs((r.score or 0) - published[r.task_id]) < 1e-6 for r in ours.records)


def _folder() -> Path:
    return Path(os.environ["PYTEST_VLM_DATA"], "oml").resolve()


def _read(name: str) -> list[Line]:
    return [json.loads(line) for line in (_folder() / name).read_bytes().splitlines()]

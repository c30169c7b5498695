"""Synthetic runs, for the tests of everything that reads one.

make_run({"small": [1, 0, "timeout"], "large": [1, 1, 0.5]}, gates=("score>=0.8",))
make_run({"a": answers([1, 0], latency_ms=80, cost_usd=0.001)}, tasks=make_tasks(2, tags=("ocr",)))
varied_run(candidates=8, tasks=200)
"""

import hashlib
import random

from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.options import Options
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Digest, Media, Task
from pytest_vlm.records.manifest import CandidateEntry, Environment, Manifest
from pytest_vlm.records.run import Run

FILE = "tasks/suite.jsonl"
HARDWARE = {"system": "Linux", "cpu": "Test CPU", "cores": 8, "memory_gib": 32}


def make_task(number, **fields):
    defaults = {
        "id": f"t{number}",
        "file": FILE,
        "line": number + 1,
        "prompt": f"What is on picture {number}?",
        "expected": f"answer {number}",
        "scoring": {"type": "exact"},
    }
    return Task(**defaults | fields)


def make_tasks(count, per_picture=0, **fields):
    """With `per_picture`, that many tasks in a row share one picture. Otherwise none has media."""

    def media(number):
        return (Media(f"media/{number // per_picture}.png"),) if per_picture else ()

    return [make_task(number, **{"media": media(number)} | fields) for number in range(count)]


def answers(results, **fields):
    """The results, each with these record fields unless it sets its own."""
    return [fields | _as_fields(result) for result in results]


def make_record(task, candidate, result=1, **fields):
    """`result` is a score, a failure's status such as "timeout", or a dict of record fields."""
    fields = _as_fields(result) | fields
    if fields.get("status", "ok") != "ok":
        score = 0.0 if task.scoring else None
        defaults = {"score": score, "outcome": "error", "error": f"the {fields['status']} happened"}
    else:
        score = fields.get("score")
        defaults = {
            "outcome": {None: "unscored", 1: "correct", 0: "wrong"}.get(score, "partial"),
            "response": str(task.expected) if score == 1 else f"a guess by {candidate}",
            "finish_reason": "stop",
        }
    if fields.get("latency_ms") is not None:
        defaults["timing"] = "isolated"
    if fields.get("cost_usd") is not None:
        defaults["cost_source"] = "actual"
    return Record(task_id=task.id, task_file=task.file, candidate=candidate, **defaults | fields)


def make_entry(name, kind="python", identity=None, facts=None, **settings):
    backend = "mock" if kind == "mock" else f"{kind}:{name}"
    candidate = Candidate(**{"backend": backend, "name": name} | settings)
    return CandidateEntry(settings=candidate, kind=kind, identity=identity, facts=facts or {})


def make_run(results, tasks=None, entries=None, extra=(), **options):
    """A complete run. `results` gives each candidate one result a task; a list is repetitions.

    `entries` replaces candidates' manifest entries, `extra` adds records, and the rest are Options.
    """
    tasks = tasks or make_tasks(max(map(len, results.values())))
    records = [
        make_record(task, name, result, repetition=repetition)
        for name, row in results.items()
        for task, cell in zip(tasks, row, strict=False)
        for repetition, result in enumerate(cell if isinstance(cell, list) else [cell], 1)
    ]
    repetitions = max((record.repetition for record in records), default=1)
    manifest = Manifest(
        created="2026-01-01T00:00:00Z",
        complete=True,
        wall_seconds=12.5,
        options=Options(**{"repetitions": repetitions, "warmup": 0} | options),
        candidates={name: make_entry(name) for name in results} | (entries or {}),
        task_files={task.file: _digest(task.file) for task in tasks},
        media={media.name: _digest(media.name) for task in tasks for media in task.media},
        known_tags=sorted({tag for task in tasks for tag in task.tags}),
        population=len(tasks),
        environment=Environment(hardware=dict(HARDWARE), libraries={"pytest-vlm": "0.1.0"}),
    )
    return Run(manifest, {task.key: task for task in tasks}, [*records, *extra])


def varied_run(candidates=2, tasks=60, seed=0, **options):
    """A lifelike run: tags, shared pictures, JSON tasks, errors, times, tokens and costs."""
    rng = random.Random(seed)
    suite = [_varied_task(number) for number in range(tasks)]
    difficulty = [rng.random() for _ in suite]
    results, entries = {}, {}
    for rank in range(candidates):
        name = f"model-{chr(ord('a') + rank)}"
        skill = 0.55 + 0.35 * (rank + 1) / candidates
        clock, results[name] = 1_767_225_600.0, []
        for task, hard in zip(suite, difficulty, strict=True):
            latency = round(rng.lognormvariate(5.5 + rank * 0.3, 0.35), 1)
            tokens = rng.randint(4, 60)
            measured = {
                "latency_ms": latency,
                "ttft_ms": round(latency * 0.4, 1),
                "input_tokens": 400,
                "output_tokens": tokens,
                "cost_usd": (400 + 4 * tokens) * (rank + 1) ** 2 * 2e-7,
                "started_at": clock,
                "ended_at": (clock := clock + latency / 1000),
            }
            answer = _varied_answer(task, hard + rng.gauss(0, 0.12) < skill, rng)
            results[name].append("server_error" if rng.random() < 0.02 else measured | answer)
        entries[name] = make_entry(name, "endpoint", size_b=2.0 * (rank + 1), hardware="H100")
    return make_run(results, suite, entries, **options)


def _varied_task(number):
    tag = ("ocr", "charts", "counting", "receipts")[number // 2 % 4]
    fields = {"tags": (tag,), "media": (Media(f"media/{number // 2}.png"),)}
    if tag == "receipts":
        fields["expected"] = {"shop": "Corner Deli", "total": number}
        fields["scoring"] = {"type": "json", "schema": {"required": ["shop", "total"]}}
    return make_task(number, **fields)


def _varied_answer(task, right, rng):
    if task.scoring["type"] != "json":
        text = task.expected if right else rng.choice(["a cat", "seven", "I can't tell"])
        return {"score": float(right), "response": text, "details": {"answer": text}}
    if not right and rng.random() < 0.4:
        details = {"json_valid": False, "schema_valid": False, "disqualified": True}
        return {"score": 0.0, "outcome": "unparsed", "response": '{"shop": ', "details": details}
    expected = task.expected["total"]
    total = expected if right else expected + 1
    wrong = {"path": "total", "kind": "wrong", "expected": expected, "got": total}
    return {
        "score": 1.0 if right else 0.5,
        "response": f'{{"shop": "Corner Deli", "total": {total}}}',
        "details": {
            "json_valid": True,
            "schema_valid": True,
            "fields": {"shop": [1, 1, 1], "total": [int(right), 1, 1]},
            "diff": [] if right else [wrong],
        },
    }


def _as_fields(result):
    if isinstance(result, dict):
        return result
    if isinstance(result, str):
        return {"status": result}
    return {"score": None if result is None else float(result)}


def _digest(text):
    return Digest(hashlib.sha256(text.encode()).hexdigest(), len(text))

"""Kill runs at seeded moments, resume them, and check that nothing is lost or paid for twice."""

import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.rows import PYTEST, Row
from pytest_vlm.analysis import summarize
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.records import integrity_problems, read_run
from tests.scripted_server import ScriptedServer, answer

TASKS = 40
RUNS = 200


@dataclass
class Outcome:
    kills: int = 0
    uncertain: int = 0
    problems: list[str] = field(default_factory=list)


def undisturbed_answer(number: int) -> str:
    return "yes" if number % 3 else "no"


def kill_and_resume(folder: Path, seed: int) -> Outcome:
    """The seed's bits choose: priced or free, workers or one process, fast or measured."""
    priced, workers, fast = seed & 1, seed & 2, seed & 4
    chance, outcome, out = random.Random(seed), Outcome(), folder / "out"

    def script(seen):
        text = undisturbed_answer(int(seen.prompt)) if seen.prompt.isdecimal() else "warm"
        return answer(text, delay=0.01)

    with ScriptedServer(script) as server:
        command = _make_project(folder, server.backend, priced)
        command += ["-p", "xdist", "-n2"] if workers else []
        command += ["--vlm-fast", "--vlm-concurrency=8"] if fast else []
        finished: dict[str, int] = {}  # requests that a task had had when its record was seen

        def sent() -> Counter[str]:
            return Counter(seen.prompt for seen in server.requests if seen.prompt.isdecimal())

        for _ in range(chance.randint(1, 3)):
            # Some die while starting or reading the folder, the others between any two requests.
            left = TASKS - len(sent())
            requests = len(server.requests) + chance.randint(0, left) * (chance.random() > 0.25)
            early = requests == len(server.requests)
            with _start(command, folder) as process:
                while len(server.requests) < requests and process.poll() is None:
                    time.sleep(0.001)
                time.sleep(chance.uniform(0, 0.9 if early else 0.02))
                outcome.kills += process.poll() is None
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            if is_run_folder(out):
                time.sleep(0.05)  # for the server to read what was on its way
                run = read_run(out)
                summarize(run, hooks_from())
                for record in run.counted.values():
                    if record.phase == "measure":
                        finished.setdefault(record.task_id, sent()[record.task_id])
        with _start(command, folder) as process:
            pass
        outcome.problems = _problems(out, priced, sent(), finished, process.returncode)
    outcome.uncertain = sum(record.status == "uncertain" for record in read_run(out).records)
    return outcome


def _make_project(folder: Path, backend: str, priced: int) -> list[str]:
    price = "price = { input = 1, output = 1 }" if priced else ""
    settings = f'[tool.pytest-vlm.candidates.it]\nbackend = "{backend}"\n{price}\n'
    (folder / "pyproject.toml").write_text(settings, encoding="utf-8")
    lines = (json.dumps({"id": str(n), "prompt": str(n), "expected": "yes"}) for n in range(TASKS))
    (folder / "t.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return [*PYTEST, "-p", "vlm", "t.jsonl", "--vlm-backend=it", "--vlm-out=out"]


def _start(command: list[str], folder: Path) -> subprocess.Popen:
    return subprocess.Popen(
        [*command, *["--vlm-resume"] * is_run_folder(folder / "out")],
        cwd=folder,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )


def _problems(out: Path, priced: int, sent: Counter, finished: dict, code: int) -> list[str]:
    run, problems = read_run(out), integrity_problems(out)
    records = [record for record in run.records if record.phase == "measure"]
    if not run.manifest.complete or sorted(int(r.task_id) for r in records) != list(range(TASKS)):
        problems.append("the run doesn't hold each task once")
    if code != any(record.status != "ok" for record in records):
        problems.append(f"the last resume exited with {code}")
    for record in records:
        task, expected = record.task_id, float(undisturbed_answer(int(record.task_id)) == "yes")
        if not (priced and record.status == "uncertain") and (record.status, record.score) != (
            "ok",
            expected,
        ):
            problems.append(f"task {task} ended as {record.status} with score {record.score}")
        if sent[task] > (1 if priced else finished.get(task, sent[task])):
            problems.append(f"task {task} was sent again")
    return problems


def kills():
    def one(seed: int) -> Outcome:
        with tempfile.TemporaryDirectory() as folder:
            return kill_and_resume(Path(folder), seed)

    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(one, range(RUNS)))
    problems = [f"seed {n}: {each}" for n, one in enumerate(outcomes) for each in one.problems]
    yield Row(
        f"{RUNS} runs killed up to three times and resumed; one process and xdist; free and priced",
        "no attempt lost or repeated",
        f"{sum(each.kills for each in outcomes)} kills, {len(problems)} faults, "
        f"{sum(each.uncertain for each in outcomes)} uncertain attempts {'; '.join(problems[:5])}",
        not problems,
    )


ROWS = {"kills": kills}

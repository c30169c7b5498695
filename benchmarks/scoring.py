"""CPU time to load 100,000 tasks, and to score a short answer and a runaway megabyte."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.rows import Row
from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.scoring import Scorers, builtin
from pytest_vlm.tasks import load_tasks, parse_task, write_tasks
from tests.scoring.test_properties import FRAME, TASKS, runaways

SCORERS = Scorers(hooks_from(builtin))


def seconds(function, *arguments, times=1):
    started = process_time()
    for _ in range(times):
        function(*arguments)
    return (process_time() - started) / times


def scoring():
    kinds = [{"expected": "left"}, {"expected": 8.37}, {"expected": "B", "options": ["x", "y"]}]
    with TemporaryDirectory() as name:
        path = Path(name, "tasks.jsonl")
        write_tasks(path, ({"prompt": f"Task {n}?", **kinds[n % 3]} for n in range(100_000)))
        loading = seconds(load_tasks, [path], path.parent, SCORERS)
    yield Row("Reading and checking 100,000 task lines", "", f"{loading:.2f} s", None)
    shorts, worsts = {}, {}
    for kind, line in TASKS.items():
        task = parse_task({"prompt": "?", **line}, Path(), Path(), SCORERS)
        reply = Reply(SCORERS.ideal_response(task, FRAME) or "INV-1", frame=FRAME)
        SCORERS.score(task, reply)
        shorts[kind] = seconds(SCORERS.score, task, reply, times=1000) * 1e6
        replies = (Reply(text, frame=FRAME) for text in runaways(10**6))
        worsts[kind] = max(seconds(SCORERS.score, task, reply) for reply in replies)
    for work, times, unit in (
        ("Scoring a short answer", shorts, "{:.0f} µs"),
        ("Scoring the worst of several runaway megabytes", worsts, "{:.2f} s"),
    ):
        yield Row(work, "", ", ".join(f"{k} {unit.format(t)}" for k, t in times.items()), None)


ROWS = {"scoring": scoring}

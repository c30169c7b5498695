"""CPU time to load 100,000 tasks, and to score a short answer and a runaway megabyte.

python -m benchmarks.scoring
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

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


def main():
    kinds = [{"expected": "left"}, {"expected": 8.37}, {"expected": "B", "options": ["x", "y"]}]
    with TemporaryDirectory() as name:
        path = Path(name, "tasks.jsonl")
        write_tasks(path, ({"prompt": f"Task {n}?", **kinds[n % 3]} for n in range(100_000)))
        print(f"load 100,000 tasks: {seconds(load_tasks, [path], path.parent, SCORERS):.2f} s")
    for kind, line in TASKS.items():
        task = parse_task({"prompt": "?", **line}, Path(), Path(), SCORERS)
        reply = Reply(SCORERS.ideal_response(task, FRAME) or "INV-1", frame=FRAME)
        SCORERS.score(task, reply)
        short = seconds(SCORERS.score, task, reply, times=1000)
        worst = max(seconds(SCORERS.score, task, Reply(r, frame=FRAME)) for r in runaways(10**6))
        print(f"{kind:12} {short * 1e6:5.0f} us an answer, {worst:5.2f} s the worst megabyte")


if __name__ == "__main__":
    main()

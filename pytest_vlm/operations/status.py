"""A run's progress, score and spend, read from its folder while it is written."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pytest_vlm.analysis import Spend
from pytest_vlm.analysis.answers import Answers, by_candidate, mean
from pytest_vlm.analysis.cost import spend
from pytest_vlm.analysis.timing import busy_seconds
from pytest_vlm.analysis.wording import count, dollars, duration
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.record import Record
from pytest_vlm.records import Run, find_runs, is_running, read_run
from pytest_vlm.report.text import one_line

Lines = list[tuple[str, str]]


def newest_run(runs_folder: Path) -> Path:
    if runs := find_runs(runs_folder):
        return runs[0]
    raise UsageError(f"There is no run in {runs_folder}: name the folder given to --vlm-out.")


def status(path: Path, running: bool) -> Lines:
    run = read_run(path)
    answers = by_candidate(run)
    left = Counter(slot.candidate for slot in run.missing())
    state, style = _state(run, running, answers, left.total())
    lines = [(f"{path}: {state}", style)]
    width = max((len(one_line(name)) for name in answers), default=0)
    for name, its in answers.items():
        lines.append((f"  {one_line(name):<{width}}  {_progress(its, left[name])}", ""))
    budget = run.manifest.options.budget
    of_budget = f", of a budget of {dollars(budget)}" if budget else ""
    return [*lines, (f"Spend: {_spent(spend(answers.values(), replayed=False))}{of_budget}", "")]


def watch(path: Path, interval: float) -> Iterator[Lines]:
    """The status whenever it has changed, until the run has ended."""
    shown, running = None, True
    while running:
        started, running = time.perf_counter(), is_running(path)
        if (lines := status(path, running)) != shown:
            yield (shown := lines)
        if running:
            # A big run is slow to read, and the watcher mustn't take a core from it.
            time.sleep(max(interval, 10 * (time.perf_counter() - started)))


def _state(run: Run, running: bool, answers: dict[str, Answers], left: int) -> tuple[str, str]:
    if running:
        results = [r for its in answers.values() for r in _results(its) if not r.cached]
        busy = busy_seconds(results)
        to_go = f", about {duration(1000 * busy / len(results) * left)} to go" if busy else ""
        return f"running{to_go if left else ''}", "bold"
    if run.manifest.complete:
        return "complete", "green"
    why = one_line(run.manifest.stopped or "it was killed")
    return f"incomplete ({why}); add --vlm-resume to its command to finish it", "yellow"


def _results(answers: Answers) -> list[Record]:
    return answers.measured + answers.phase("perturbed")


def _progress(answers: Answers, left: int) -> str:
    done, score = len(_results(answers)), mean(answers.scores.values())
    parts = [
        f"{done:,}/{done + left:,} done",
        "no score" if score is None else f"score {score:.3f}{' so far' if left else ''}",
        count(len(answers.measured) - len(answers.answered), "error"),
    ]
    if answers.entry.kind == "mock":
        parts.append("a mock, which says nothing about a model")
    return ", ".join(parts)


def _spent(spent: Spend) -> str:
    if not spent.unknown_attempts:
        return dollars(spent.known_usd)
    if not spent.by_source:
        return "unknown"
    return (
        f"{dollars(spent.known_usd)} and {count(spent.unknown_attempts, 'attempt')} of unknown cost"
    )

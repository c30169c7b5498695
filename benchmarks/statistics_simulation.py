"""Do the intervals cover the truth, and does the regression gate stay quiet on noise?

Seeded, so the figures are the same on every machine: `python -m benchmarks.statistics_simulation`.
"""

import random
from collections.abc import Iterator
from math import sqrt
from statistics import NormalDist, fmean

from benchmarks.rows import Row
from pytest_vlm.analysis.intervals import difference_interval, score_interval
from pytest_vlm.analysis.regression import score_changes
from pytest_vlm.core.task import Media, Task

SIZES = (30, 100, 1000)
TRUE_SCORES = tuple(percent / 100 for percent in range(50, 96, 5))
GROUPINGS = {
    "alone": (1, 0.0),
    "in fours, correlation 0.3": (4, 0.3),
    "in fours, correlation 0.6": (4, 0.6),
    "in fours, correlation 1": (4, 1.0),
}
"""How many tasks share a picture, and the correlation between their scores."""
_NORMAL = NormalDist()


def group_sizes(tasks: int, size: int) -> list[int]:
    return [min(size, tasks - start) for start in range(0, tasks, size)]


def draw_scores(
    rng: random.Random, truth: float, sizes: list[int], correlation: float
) -> list[list[float]]:
    """Beta-binomial: each picture has its own chance of a right answer, `truth` on average."""

    def chance() -> float:
        if correlation == 0:
            return truth
        if correlation == 1:
            return rng.random() < truth
        weight = 1 / correlation - 1
        return rng.betavariate(truth * weight, (1 - truth) * weight)

    chances = [chance() for _ in sizes]
    return [
        [float(rng.random() < p) for _ in range(size)]
        for p, size in zip(chances, sizes, strict=True)
    ]


def coverage(tasks: int, size: int, correlation: float, trials: int) -> float:
    """The share of intervals that hold the truth, over `trials` runs at each true score."""
    rng, sizes = random.Random(1), group_sizes(tasks, size)
    covered = []
    for truth in TRUE_SCORES * trials:
        low, high = score_interval(draw_scores(rng, truth, sizes, correlation))
        covered.append(low <= truth <= high)
    return fmean(covered)


def noisy_pair(
    rng: random.Random, sizes: list[int], before: float, after: float
) -> list[list[tuple[float, float]]]:
    """Two runs on the same tasks. Difficulty stays; the noise is new, half of it by picture."""
    limits = (_NORMAL.inv_cdf(before), _NORMAL.inv_cdf(after))
    groups = []
    for size in sizes:
        picture, shared = rng.gauss(0, sqrt(0.3)), [rng.gauss(0, sqrt(0.2)) for _ in limits]
        group = []
        for _ in range(size):
            hard = picture + rng.gauss(0, sqrt(0.3))
            first, second = (
                float(hard + noise + rng.gauss(0, sqrt(0.2)) < limit)
                for noise, limit in zip(shared, limits, strict=True)
            )
            group.append((first, second))
        groups.append(group)
    return groups


def paired_coverage(tasks: int, size: int, trials: int) -> float:
    rng, sizes, gap = random.Random(2), group_sizes(tasks, size), 0.04
    covered = []
    for truth in TRUE_SCORES * trials:
        pairs = noisy_pair(rng, sizes, truth, truth - gap)
        low, high = difference_interval([[a - b for a, b in group] for group in pairs])
        covered.append(low <= gap <= high)
    return fmean(covered)


def suite(tasks: int, size: int, tags: int) -> dict[str, Task]:
    return {
        str(number): Task(
            id=str(number),
            prompt="",
            media=(Media(str(number // size)),),
            tags=(f"tag{number // size % tags}",) if tags else (),
        )
        for number in range(tasks)
    }


def fires(pairs: list[tuple[float, float]], tasks: dict[str, Task]) -> bool:
    changes, _ = score_changes(dict(zip(tasks, pairs, strict=True)), tasks)
    return any(change.regressed for change in changes)


def firing_rate(tasks: int, size: int, tags: int, trials: int, loss: float = 0.0) -> float:
    rng, sizes, listed = random.Random(3), group_sizes(tasks, size), suite(tasks, size, tags)
    return fmean(
        fires(
            [pair for group in noisy_pair(rng, sizes, 0.75, 0.75 - loss) for pair in group], listed
        )
        for _ in range(trials)
    )


def coverage_rows() -> Iterator[Row]:
    for tasks in SIZES:
        trials = 100 if tasks == 1000 else 400
        for label, (size, correlation) in GROUPINGS.items():
            share = coverage(tasks, size, correlation, trials)
            work = f"Score interval covers the truth: {tasks:,} tasks {label}"
            yield Row(work, "93% to 98%", f"{share:.1%}", 0.93 <= share <= 0.98)
        for label, size in (("alone", 1), ("in fours", 4)):
            share = paired_coverage(tasks, size, trials // 2)
            work = f"Paired interval covers the truth: {tasks:,} tasks {label}"
            yield Row(work, "at least 93%", f"{share:.1%}", share >= 0.93)


def gate_rows() -> Iterator[Row]:
    trials = 1000
    error = 2 * sqrt(0.05 * 0.95 / trials)
    for tasks in (30, 100, 300, 1000):
        for size in (1, 4):
            for tags in (0, 20):
                rate = firing_rate(tasks, size, tags, trials)
                work = f"Gate fires on noise: {tasks:,} tasks, {size} a picture, {tags} tags"
                yield Row(
                    work, f"at most 5% (error {error:.1%})", f"{rate:.1%}", rate <= 0.05 + error
                )
    for tasks in (100, 300, 1000):
        for loss in (0.05, 0.1):
            rate = firing_rate(tasks, 1, 20, 300, loss)
            yield Row(
                f"Gate finds a loss of {loss}: {tasks:,} tasks, 20 tags", "", f"{rate:.0%}", None
            )

    listed = suite(300, 1, 20)
    cases = {
        "12 lost, none won": (range(12), (), True),
        "12 lost in one tag, 12 won in another": (range(0, 240, 20), range(1, 240, 20), True),
        "11 lost, 9 won": (range(11), range(11, 20), False),
    }
    for label, (lost, won, wanted) in cases.items():
        fired = fires([(float(n not in won), float(n not in lost)) for n in range(300)], listed)
        words = {True: "fails", False: "passes"}
        yield Row(f"Gate on 300 tasks: {label}", words[wanted], words[fired], fired == wanted)


ROWS = {"coverage": coverage_rows, "regression-gate": gate_rows}

if __name__ == "__main__":
    for rows in ROWS.values():
        for row in rows():
            missed = "  MISSED" if row.met is False else ""
            print(f"{row.work:<78} {row.measured:>7}  {row.target}{missed}", flush=True)

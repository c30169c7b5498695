"""Do the intervals cover the truth, and does the regression gate stay quiet on noise?

Seeded, so the figures are the same on every machine: `python -m benchmarks statistics`.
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
GROUPINGS = ((1, 0.0), (4, 0.3), (4, 0.6), (4, 1.0))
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
    trials = {tasks: 100 if tasks == 1000 else 400 for tasks in SIZES}
    for tasks in SIZES:
        shares = [coverage(tasks, *grouping, trials[tasks]) for grouping in GROUPINGS]
        yield Row(
            f"Score intervals that hold the truth, {tasks:,} tasks: alone, "
            "and in fours at correlation 0.3, 0.6 and 1",
            "93% to 98%",
            _listed(shares),
            all(0.93 <= share <= 0.98 for share in shares),
        )
    shares = [paired_coverage(n, size, trials[n] // 2) for size in (1, 4) for n in SIZES]
    work = "Paired intervals that hold the truth, 30, 100 and 1,000 tasks: alone, then in fours"
    yield Row(work, "at least 93%", _listed(shares), min(shares) >= 0.93)


def gate_rows() -> Iterator[Row]:
    trials = 1000
    error = 2 * sqrt(0.05 * 0.95 / trials)
    rates = [
        firing_rate(tasks, size, tags, trials)
        for tasks in (30, 100, 300, 1000)
        for size in (1, 4)
        for tags in (0, 20)
    ]
    yield Row(
        "Baseline gate fires on noise: 30 to 1,000 tasks, alone or in fours, no tags or 20",
        f"at most 5%, within {error:.1%}",
        f"{min(rates):.1%} to {max(rates):.1%}",
        max(rates) <= 0.05 + error,
    )
    for loss in (0.05, 0.1):
        rates = [firing_rate(tasks, 1, 20, 300, loss) for tasks in (100, 300, 1000)]
        work = f"Baseline gate finds a loss of {loss}: 100, 300 and 1,000 tasks"
        yield Row(work, "", _listed(rates), None)

    listed = suite(300, 1, 20)
    cases = ((range(12), ()), (range(0, 240, 20), range(1, 240, 20)), (range(11), range(11, 20)))
    fired = [
        fires([(float(n not in won), float(n not in lost)) for n in range(300)], listed)
        for lost, won in cases
    ]
    wanted, found = "fails, fails, passes", ", ".join("fails" if f else "passes" for f in fired)
    work = "Baseline gate, 300 tasks: 12 lost; 12 lost in a tag, 12 won in another; 11 lost, 9 won"
    yield Row(work, wanted, found, found == wanted)


def _listed(shares: list[float]) -> str:
    return ", ".join(f"{share:.1%}" for share in shares)


ROWS = {"statistics-coverage": coverage_rows, "statistics-gate": gate_rows}

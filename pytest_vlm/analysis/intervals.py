"""95% intervals in closed form. Tasks that share media count as one draw, not as several."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import fsum, sqrt

from pytest_vlm.analysis.figures import Interval
from pytest_vlm.core.task import Task

Z = 1.959963984540054
Groups = Sequence[Sequence[float]]
"""One value a task, and one sequence for the tasks that share media."""


def grouped(values: Mapping[str, float], tasks: Mapping[str, Task]) -> list[list[float]]:
    return gather((tasks[key].group, value) for key, value in values.items())


def gather(values: Iterable[tuple[str, float]]) -> list[list[float]]:
    groups: dict[str, list[float]] = defaultdict(list)
    for group, value in values:
        groups[group].append(value)
    return list(groups.values())


def overall_mean(groups: Groups) -> float:
    return fsum(value for group in groups for value in group) / sum(map(len, groups))


def score_interval(groups: Groups) -> Interval:
    """Wilson's interval, at the number of independent 0/1 draws that the scores are worth."""
    score = overall_mean(groups)
    independent = sum(map(len, groups)) ** 2 / sum(len(group) ** 2 for group in groups)
    draws = independent  # the fewest they can be worth: each group all right or all wrong
    if len(groups) > 1 and 0 < score < 1:
        # A few groups may agree by chance, which mustn't make them surer than separate tasks.
        separate = variance_of_mean([[value] for group in groups for value in group])
        variance = max(variance_of_mean(groups), separate) * (_student(len(groups) - 1) / Z) ** 2
        draws = max(draws, score * (1 - score) / max(variance, 1e-18))
    pull = Z * Z / draws
    centre = (score + pull / 2) / (1 + pull)
    half = sqrt(max(0.0, pull * score * (1 - score)) + pull * pull / 4) / (1 + pull)
    # However alike the scores seen, a share of tasks this large can have gone unseen.
    unseen = Z * Z / (sum(map(len, groups)) + Z * Z)
    low = min(centre - half, score * (1 - unseen))
    high = max(centre + half, score + (1 - score) * unseen)
    return _rounded(low, high, floor=0.0)


def difference_interval(groups: Groups) -> Interval:
    """For the mean of paired differences, after Bonett and Price.

    One made-up win and one made-up loss keep it wide when the two sides rarely differ.
    """
    size = sqrt(sum(map(len, groups)) / len(groups))
    totals = [(fsum(group), float(len(group))) for group in groups] + [(size, size), (-size, size)]
    centre, variance = _mean_and_variance(totals)
    half = _student(len(totals) - 1) * sqrt(variance)
    seen = overall_mean(groups)
    return _rounded(min(centre - half, seen), max(centre + half, seen), floor=-1.0)


def variance_of_mean(groups: Groups) -> float:
    """The cluster-robust estimate. It needs two groups."""
    _, variance = _mean_and_variance([(fsum(group), len(group)) for group in groups])
    return variance * len(groups) / (len(groups) - 1)


def _mean_and_variance(totals: Sequence[tuple[float, float]]) -> tuple[float, float]:
    tasks = fsum(size for _, size in totals)
    centre = fsum(total for total, _ in totals) / tasks
    return centre, fsum((total - centre * size) ** 2 for total, size in totals) / tasks**2


def _student(freedom: int) -> float:
    """The 97.5th percentile of Student's t, by its series in 1/freedom (within 1% from 2 up)."""
    if freedom == 1:
        return 12.706
    terms = (Z, 2.372271, 2.822499, 2.555850, 1.589534)
    return fsum(term / freedom**power for power, term in enumerate(terms))


def _rounded(low: float, high: float, floor: float) -> Interval:
    # Rounding keeps the bytes the same on every platform; adding 0.0 turns -0.0 into 0.0.
    return round(max(floor, low), 6) + 0.0, round(min(1.0, high), 6) + 0.0

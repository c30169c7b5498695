"""Candidates in pairs, on the tasks that both answered."""

from collections.abc import Mapping
from itertools import combinations
from math import ceil

from pytest_vlm.analysis.answers import Answers
from pytest_vlm.analysis.intervals import (
    Groups,
    difference_interval,
    grouped,
    overall_mean,
    variance_of_mean,
)
from pytest_vlm.analysis.significance import ALPHA, SignFlips, holm
from pytest_vlm.analysis.summary import Comparison
from pytest_vlm.analysis.wording import count

_POWER = 0.8


def differences(a: Answers, b: Answers) -> list[list[float]]:
    """How much higher `a` scored on each shared task, grouped by media."""
    shared = {key: score - b.scores[key] for key, score in a.scores.items() if key in b.scores}
    return grouped(shared, a.run.tasks)


def compare_pairs(answers: Mapping[str, Answers]) -> list[Comparison]:
    pairs: list[tuple[str, str, Groups]] = []
    for a, b in combinations(answers, 2):
        if groups := differences(answers[a], answers[b]):
            if overall_mean(groups) < 0:
                pairs.append((b, a, [[-value for value in group] for group in groups]))
            else:
                pairs.append((a, b, groups))
    p_values = holm([min(1.0, 2 * SignFlips(groups).p_value()) for _, _, groups in pairs])
    return [_compared(*pair, p, len(pairs)) for pair, p in zip(pairs, p_values, strict=True)]


def _compared(a: str, b: str, groups: Groups, p_value: float, comparisons: int) -> Comparison:
    values = [value for group in groups for value in group]
    difference = round(overall_mean(groups), 12) + 0.0
    low, high = difference_interval(groups)
    significant = p_value <= ALPHA and low > 0
    needed = None if significant or not difference else _tasks_needed(groups, comparisons)
    evidence = f"95% interval {low:+.3f} to {high:+.3f}, {count(len(values), 'task')}"
    if len(groups) < len(values):
        evidence += f" in {count(len(groups), 'media group')}"
    if significant:
        sentence = f"{a} beats {b} by {difference:.3f} ({evidence})."
    elif needed:
        sentence = (
            f"The data can't tell {a} from {b}: {a} leads by {difference:.3f} ({evidence}). "
            f"About {needed:,} tasks would settle a gap of that size."
        )
    else:
        sentence = f"The data can't tell {a} from {b}: they tie ({evidence})."
    return Comparison(
        a=a,
        b=b,
        tasks=len(values),
        difference=difference,
        difference_ci=(low, high),
        a_wins=sum(value > 1e-9 for value in values),
        b_wins=sum(value < -1e-9 for value in values),
        p_value=p_value,
        significant=significant,
        tasks_needed=needed,
        sentence=sentence,
    )


def _tasks_needed(groups: Groups, comparisons: int) -> int:
    """The suite, grouped like this one, that would show the gap seen four times in five."""
    from statistics import NormalDist

    quantile = NormalDist().inv_cdf
    z = quantile(1 - ALPHA / 2 / comparisons) + quantile(_POWER)
    gap = overall_mean(groups)
    spread = variance_of_mean(groups) * len(groups) if len(groups) > 1 else 0.0
    # The second term is what it takes when the gap has no spread: the interval's own floor.
    needed = max(z * z * spread / gap**2, 2 * z / gap, 1.5 * len(groups))
    tasks = ceil(needed * sum(map(len, groups)) / len(groups))
    step: int = 10 ** max(0, len(str(tasks)) - 2)
    return ceil(tasks / step) * step

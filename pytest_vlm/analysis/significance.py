"""Could a paired difference be noise? A sign-flip test, and corrections for making many."""

from collections.abc import Sequence
from math import erfc, fsum, gcd, sqrt

from pytest_vlm.analysis.intervals import Groups

ALPHA = 0.05
_EXACT_UP_TO = 120
_STEPS = 60  # halves to sixths of the largest difference stay exact


class SignFlips:
    """With no real difference, each group's total is as likely to have had the other sign."""

    def __init__(self, differences: Groups) -> None:
        self.totals = [total for group in differences if abs(total := fsum(group)) > 1e-9]

    @property
    def smallest_p(self) -> float:
        """What `p_value` would be if every group that moved had moved up."""
        return 0.5 ** len(self.totals)

    def p_value(self) -> float:
        """The chance of a sum this high or higher."""
        if not self.totals:
            return 1.0
        chance = self._counted() if len(self.totals) <= _EXACT_UP_TO else self._approximated()
        return float(f"{chance:.6g}")

    def _counted(self) -> float:
        largest = max(map(abs, self.totals))
        steps = [round(total / largest * _STEPS) for total in self.totals]
        unit = gcd(*steps)
        # ways[n]: how many choices of signs leave n units on the negative side
        ways = [1] + [0] * (-sum(step for step in steps if step < 0) // unit)
        for step in steps:
            shifted = [0] * (abs(step) // unit) + ways
            ways = [kept + flipped for kept, flipped in zip(ways, shifted, strict=False)]
        return sum(ways) / (1 << len(steps))

    def _approximated(self) -> float:
        continuity = min(map(abs, self.totals))
        spread = sqrt(fsum(total * total for total in self.totals))
        return erfc((fsum(self.totals) - continuity) / spread / sqrt(2)) / 2


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected so that a false finding among all of them has the chance of one."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, p_values[index] * (len(p_values) - rank)))
        corrected[index] = float(f"{highest:.6g}")
    return corrected


def thresholds(overall: SignFlips, tags: Sequence[SignFlips]) -> tuple[float, float]:
    """The p-values up to which the whole suite, and a tag, have regressed.

    The suite has half of ALPHA and the tags share the rest. After Tarone, a test in which too
    little moved for it ever to fire takes no share. That depends on no sign, so it biases nothing.
    """
    for_tags = ALPHA / 2 if overall.smallest_p <= ALPHA else ALPHA
    smallest = sorted(tag.smallest_p for tag in tags)
    shares = 1
    while shares < len(smallest) and smallest[shares] <= for_tags / shares:
        shares += 1
    if not smallest or smallest[0] > for_tags / shares:
        return ALPHA, 0.0
    return ALPHA - for_tags, for_tags / shares

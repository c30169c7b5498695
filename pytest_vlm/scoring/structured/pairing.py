"""Which item of the answer's list goes with which of the expected list."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

SPARE_ROWS = 1000
"""How many more inexact rows than expected ones are tried. Later ones count as extra."""


def best_pairs(
    expected: Sequence[Any],
    got: Sequence[Any],
    key: Callable[[Any], Hashable],
    leaves: Callable[[Any], Iterable[Hashable]],
) -> dict[int, int]:
    """From places in `expected` to places in `got`, so that the most leaves match."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for place, item in enumerate(got):
        waiting[key(item)].append(place)
    pairs = {
        place: equal.popleft()
        for place, item in enumerate(expected)
        if (equal := waiting.get(key(item)))
    }
    left, right = _unpaired(pairs, len(expected), len(got))
    right = right[: len(left) + SPARE_ROWS]
    if len(left) * len(right) > 1:
        rows = [_numbered(leaves(expected[place])) for place in left]
        columns = [_numbered(leaves(got[place])) for place in right]
        pairs |= {left[row]: right[column] for row, column in _assignment(rows, columns)}
        left, right = _unpaired(pairs, len(expected), len(got))
    # What shares nothing is paired in order, which a diff shows best.
    return pairs | dict(zip(left, right, strict=False))


def _unpaired(pairs: dict[int, int], expected: int, got: int) -> tuple[list[int], list[int]]:
    taken = set(pairs.values())
    left = [place for place in range(expected) if place not in pairs]
    return left, [place for place in range(got) if place not in taken]


def _numbered(leaves: Iterable[Hashable]) -> list[Hashable]:
    """A leaf that stands twice can match twice."""
    return [(leaf, time) for leaf, count in Counter(leaves).items() for time in range(count)]


def _assignment(rows: list[list[Hashable]], columns: list[list[Hashable]]) -> list[tuple[int, int]]:
    if len(rows) > len(columns):
        return [(row, column) for column, row in _assignment(columns, rows)]
    holders = defaultdict(list)
    for column, leaves in enumerate(columns):
        for leaf in leaves:
            holders[leaf].append(column)

    def shared(row: list[Hashable]) -> Counter[int]:
        return Counter(chain.from_iterable(holders.get(leaf, ()) for leaf in row))

    best: dict[int, int] = {}
    for row, counts in enumerate(map(shared, rows)):
        most = max(counts.values(), default=0)
        free = (column for column, count in counts.items() if count == most and column not in best)
        if (choice := min(free, default=None)) is not None:
            best[choice] = row
        elif counts:
            return _contested(map(shared, rows), len(rows), len(columns))
    return [(row, column) for column, row in best.items()]


def _contested(shared: Iterable[Counter[int]], rows: int, columns: int) -> list[tuple[int, int]]:
    """Two rows want the same partner. It is rare, and only then is SciPy worth importing."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    weights = np.zeros((rows, columns))
    for row, counts in enumerate(shared):
        weights[row, list(counts)] = list(counts.values())
    chosen = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    return [(int(row), int(column)) for row, column in chosen if weights[row, column]]

"""Coloured shapes that anyone would name alike, and places for them that never overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import cos, sin, tau
from random import Random

Point = tuple[float, float]
Look = tuple[str, str]
"""A colour and a kind."""

COLOURS = {
    "red": "#d91e1e",
    "green": "#1c9c3c",
    "blue": "#1e5ae0",
    "yellow": "#f2d00c",
    "purple": "#8e2bb8",
    "black": "#141414",
}


def _ring(radii: Sequence[float]) -> list[Point]:
    step = tau / len(radii)
    return [(r * sin(i * step), -r * cos(i * step)) for i, r in enumerate(radii)]


OUTLINES: dict[str, list[Point]] = {
    "circle": _ring([1] * 96),
    "square": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "triangle": [(0, -0.9), (1, 0.9), (-1, 0.9)],
    "star": _ring([1, 0.45] * 5),
}
KINDS = tuple(OUTLINES)
LOOKS: tuple[Look, ...] = tuple(product(COLOURS, KINDS))


@dataclass(frozen=True)
class Shape:
    colour: str
    kind: str
    x: float
    y: float
    radius: float

    @property
    def name(self) -> str:
        return f"{self.colour} {self.kind}"

    @property
    def outline(self) -> list[Point]:
        return [
            (self.x + x * self.radius, self.y + y * self.radius) for x, y in OUTLINES[self.kind]
        ]

    @property
    def bounds(self) -> list[int]:
        xs, ys = zip(*self.outline, strict=True)
        return [round(edge) for edge in (min(xs), min(ys), max(xs), max(ys))]


def grid(size: tuple[int, int], columns: int, rows: int) -> list[Point]:
    """The middles of equal cells, in reading order."""
    return [
        ((column + 0.5) * size[0] / columns, (row + 0.5) * size[1] / rows)
        for row, column in product(range(rows), range(columns))
    ]


def scatter(
    chance: Random, looks: Sequence[Look], size: tuple[int, int], radius: int
) -> list[Shape]:
    """Each shape somewhere in a cell of its own."""
    columns, rows = (int(side / (2.6 * radius)) for side in size)
    play_x, play_y = size[0] / columns / 2 - 1.1 * radius, size[1] / rows / 2 - 1.1 * radius
    cells = chance.sample(grid(size, columns, rows), len(looks))
    return [
        Shape(*look, x + chance.uniform(-1, 1) * play_x, y + chance.uniform(-1, 1) * play_y, radius)
        for look, (x, y) in zip(looks, cells, strict=True)
    ]

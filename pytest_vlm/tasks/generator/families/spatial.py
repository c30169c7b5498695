"""Where shapes stand on a grid. Only those in one row or column are related to each other."""

from collections.abc import Iterator
from itertools import product

from pytest_vlm.tasks.generator.canvas import Canvas
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Question, Scene, png
from pytest_vlm.tasks.generator.shapes import LOOKS, Shape, grid

SIZE = (640, 480)
STEPS = {"to the left of": (0, -1), "to the right of": (0, 1), "above": (-1, 0), "below": (1, 0)}
Board = dict[tuple[int, int], Shape]
"""By row and column."""


def scenes(dealer: Dealer) -> Iterator[Scene]:
    yield arrangement(dealer, "easy", rows=2, columns=2)
    yield arrangement(dealer, "easy", rows=2, columns=2)
    yield arrangement(dealer, "medium", rows=2, columns=3)
    yield arrangement(dealer, "medium", rows=3, columns=3)
    yield arrangement(dealer, "hard", rows=4, columns=5)


def arrangement(dealer: Dealer, level: Level, rows: int, columns: int) -> Scene:
    cells = product(range(rows), range(columns))
    looks, places = dealer.sample(LOOKS, rows * columns), grid(SIZE, columns, rows)
    board = {
        cell: Shape(*look, *place, 200 / columns)
        for cell, look, place in zip(cells, looks, places, strict=True)
    }
    corners = {
        "top left": board[0, 0],
        "top right": board[0, columns - 1],
        "bottom left": board[rows - 1, 0],
        "bottom right": board[rows - 1, columns - 1],
    }
    corner = dealer.deal(corners)
    other = dealer.deal(name for name in corners if name != corner)
    questions = [
        dealer.multiple_choice(
            "corner",
            f"Which shape is in the {corner} corner?",
            corners[corner].name,
            (shape.name for shape in corners.values()),
        ),
        dealer.multiple_choice(
            "place", f"In which corner is the {corners[other].name}?", other, corners
        ),
        neighbour(dealer, board),
        relation(dealer, board),
    ]
    return Scene("grid", level, [png(Canvas(*SIZE).shapes(*board.values()).image())], questions)


def adjacent(dealer: Dealer, board: Board) -> tuple[Shape, str, Shape]:
    """A shape, where it stands, and the shape next to which it stands."""
    side = dealer.deal(STEPS)
    down, across = STEPS[side]
    row, column = dealer.choice([(r, c) for r, c in board if (r + down, c + across) in board])
    return board[row + down, column + across], side, board[row, column]


def neighbour(dealer: Dealer, board: Board) -> Question:
    shape, side, anchor = adjacent(dealer, board)
    prompt = f"Which shape is directly {side} the {anchor.name}?"
    others = (other.name for other in board.values() if other is not anchor)
    return dealer.multiple_choice("neighbour", prompt, shape.name, others)


def relation(dealer: Dealer, board: Board) -> Question:
    shape, side, anchor = adjacent(dealer, board)
    prompt = f"Where is the {shape.name}, relative to the {anchor.name}?"
    return dealer.multiple_choice("relation", prompt, f"{side} it", (f"{s} it" for s in STEPS))

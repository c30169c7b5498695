"""Counting shapes: all of them, and by colour, kind or both."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from pytest_vlm.tasks.generator.canvas import Canvas
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Question, Scene, number, png
from pytest_vlm.tasks.generator.shapes import COLOURS, KINDS, Shape, scatter

SIZE = (768, 384)


def scenes(dealer: Dealer) -> Iterator[Scene]:
    for _ in range(2):
        yield heap(dealer, "easy", dealer.deal(range(3, 7)), radius=48)
    for _ in range(2):
        yield heap(dealer, "medium", dealer.deal(range(7, 13)), radius=34)
    for _ in range(2):
        yield heap(dealer, "hard", dealer.deal(range(15, 25)), radius=24)


def heap(dealer: Dealer, level: Level, total: int, radius: int) -> Scene:
    variety = 3 if level == "hard" else 2
    looks = list(product(dealer.sample(list(COLOURS), variety), dealer.sample(KINDS, variety)))
    shapes = scatter(dealer, dealer.choices(looks, k=total), SIZE, radius)
    both = Counter(shape.name for shape in shapes)
    both.update({" ".join(look): 0 for look in looks})  # "none" is an answer too
    name = dealer.rarest(both)
    questions = [
        *counts(dealer, shapes, "are in the picture"),
        number("both", f"How many {name}s are in the picture?", both[name]),
    ]
    return Scene("shapes", level, [png(Canvas(*SIZE).shapes(*shapes).image())], questions)


def counts(dealer: Dealer, shapes: Sequence[Shape], where: str) -> list[Question]:
    colours, kinds = Counter(s.colour for s in shapes), Counter(s.kind for s in shapes)
    colour, kind = dealer.rarest(colours), dealer.rarest(kinds)
    return [
        number("total", f"How many shapes in total {where}?", len(shapes)),
        number("colour", f"How many {colour} shapes {where}?", colours[colour]),
        number("kind", f"How many {kind}s {where}?", kinds[kind]),
    ]

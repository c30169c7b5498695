"""Bounding boxes, asked for on a 0 to 1000 scale so that resizing the picture changes nothing."""

from collections.abc import Iterator

from pytest_vlm.tasks.generator.canvas import Canvas
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Question, Scene, png
from pytest_vlm.tasks.generator.shapes import LOOKS, scatter

SIZE = (768, 384)
PROMPT = (
    "Give the bounding box of the {} as [x1, y1, x2, y2], with x and y scaled from 0 to 1000 and "
    "the origin at the top left. Answer with the box only."
)


def scenes(dealer: Dealer) -> Iterator[Scene]:
    yield layout(dealer, "easy", count=3, radius=72)
    yield layout(dealer, "medium", count=5, radius=48)
    yield layout(dealer, "medium", count=8, radius=40)
    yield layout(dealer, "hard", count=18, radius=24)


def layout(dealer: Dealer, level: Level, count: int, radius: int) -> Scene:
    shapes = scatter(dealer, dealer.sample(LOOKS, count), SIZE, radius)
    questions = [
        Question(
            shape.name.replace(" ", "-"),
            PROMPT.format(shape.name),
            shape.bounds,
            scoring={"type": "box", "scale": 1000},
        )
        for shape in shapes[:3]
    ]
    return Scene("layout", level, [png(Canvas(*SIZE).shapes(*shapes).image())], questions)

"""Order, motion and counting in clips. Nothing lasts under a sixth of one, so 8 frames see all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_vlm.tasks.generator.canvas import Canvas
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.families.counting import counts
from pytest_vlm.tasks.generator.scene import File, Level, Scene, mp4, number, with_demo
from pytest_vlm.tasks.generator.shapes import COLOURS, KINDS, LOOKS, Shape, grid, scatter

SIZE, FRAMES, TRAVEL = (384, 384), 48, 120
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


def scenes(dealer: Dealer) -> Iterator[Scene]:
    yield with_demo(order(dealer, "easy", count=3), "first")
    yield order(dealer, "medium", count=4)
    yield order(dealer, "hard", count=6)
    yield motion(dealer, "easy", movers=1)
    yield motion(dealer, "medium", movers=2)
    yield motion(dealer, "hard", movers=3)
    yield counting(dealer, "easy", dealer.randint(2, 3))
    yield counting(dealer, "medium", dealer.randint(4, 5))
    yield counting(dealer, "hard", 6)


def order(dealer: Dealer, level: Level, count: int) -> Scene:
    colours = dealer.sample(list(COLOURS), count)
    shapes = [Shape(colour, dealer.deal(KINDS), 192, 192, 110) for colour in colours]
    names, earlier = [shape.name for shape in shapes], dealer.randrange(count - 2)
    questions = [
        dealer.multiple_choice("first", "Which shape appears first?", names[0], names),
        dealer.multiple_choice("last", "Which shape appears last?", names[-1], names),
        dealer.multiple_choice(
            "next",
            f"Which shape appears right after the {names[earlier]}?",
            names[earlier + 1],
            names,
        ),
    ]
    return Scene("order", level, [one_by_one(shapes)], questions, ["video_order"])


def counting(dealer: Dealer, level: Level, count: int) -> Scene:
    colours = dealer.sample(list(COLOURS), 2)
    looks = dealer.sample([look for look in LOOKS if look[0] in colours], count)
    shapes = scatter(dealer, looks, SIZE, 48)
    questions = counts(dealer, shapes, "appear during the video")
    return Scene("parade", level, [one_by_one(shapes)], questions, ["video_counting"])


def motion(dealer: Dealer, level: Level, movers: int) -> Scene:
    """Four shapes, each in its own quarter of the frame, of which some cross it."""
    colours, places = dealer.sample(list(COLOURS), 4), dealer.shuffled(grid(SIZE, 2, 2))
    shapes = [
        Shape(colour, kind, *place, 30)
        for colour, kind, place in zip(colours, dealer.shuffled(KINDS), places, strict=True)
    ]
    ways = {shape: dealer.deal(DIRECTIONS) for shape in shapes[:movers]}
    frames = [
        Canvas(*SIZE).shapes(*(moved(shape, ways.get(shape), frame) for shape in shapes)).image()
        for frame in range(FRAMES)
    ]
    names, subject = [shape.name for shape in shapes], shapes[0]
    which = (
        ("Which shape does not move?", names[-1], names)
        if movers == 3
        else (f"Which shape moves {ways[shapes[movers - 1]]}?", names[movers - 1], names)
    )
    questions = [
        dealer.multiple_choice("which", *which),
        dealer.multiple_choice(
            "direction",
            f"In which direction does the {subject.name} move?",
            ways[subject],
            DIRECTIONS,
        ),
        number("moving", "How many of the shapes move?", movers),
    ]
    return Scene("motion", level, [mp4(frames)], questions, ["video_motion"])


def moved(shape: Shape, way: str | None, frame: int) -> Shape:
    across, down = DIRECTIONS[way] if way else (0, 0)
    distance = TRAVEL * (frame / (FRAMES - 1) - 0.5)
    return replace(shape, x=shape.x + across * distance, y=shape.y + down * distance)


def one_by_one(shapes: Sequence[Shape]) -> File:
    stills = [Canvas(*SIZE).shapes(shape).image() for shape in shapes]
    return mp4([stills[frame * len(stills) // FRAMES] for frame in range(FRAMES)])

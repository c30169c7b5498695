"""Questions that no single image answers: what changed, and which of three."""

from collections.abc import Iterator
from dataclasses import replace

from pytest_vlm.tasks.generator.canvas import BOLD, PALE, Canvas
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Question, Scene, number, png
from pytest_vlm.tasks.generator.shapes import COLOURS, KINDS, LOOKS, scatter

SIZE = (640, 320)
IMAGES = ("the first image", "the second image", "the third image")


def scenes(dealer: Dealer) -> Iterator[Scene]:
    yield offers(dealer, "easy", counts=range(1, 5))
    yield offers(dealer, "medium", counts=range(4, 9))
    yield change(dealer, "medium", count=4, radius=48)
    yield change(dealer, "hard", count=9, radius=30)


def offers(dealer: Dealer, level: Level, counts: range) -> Scene:
    kind = dealer.deal(KINDS)
    shown, fullest, cheapest = (dealer.deal(range(3)) for _ in range(3))
    colours = dealer.sample(list(COLOURS), 3)
    amounts, prices = dealer.sample(counts, 3), dealer.sample(range(11, 90), 3)
    amounts.insert(fullest, amounts.pop(amounts.index(max(amounts))))
    prices.insert(cheapest, prices.pop(prices.index(min(prices))))
    media = []
    for colour, amount, price in zip(colours, amounts, prices, strict=True):
        canvas = Canvas(*SIZE).shapes(*scatter(dealer, [(colour, kind)] * amount, (640, 240), 36))
        canvas.box((0, 244), SIZE, PALE)
        canvas.text((320, 282), f"Price: ${price}", 44, BOLD, anchor="mm")
        media.append(png(canvas.image()))
    questions = [
        Question("colour", f"Which image shows {colours[shown]} shapes?", IMAGES[shown], IMAGES),
        Question("most", "Which image shows the most shapes?", IMAGES[fullest], IMAGES),
        Question("cheapest", "Which image has the lowest price?", IMAGES[cheapest], IMAGES),
        number("sum", "What is the sum of the three prices?", sum(prices)),
    ]
    return Scene("offers", level, media, questions)


def change(dealer: Dealer, level: Level, count: int, radius: int) -> Scene:
    """Of the first image's shapes, one goes, one is repainted and one grows; and one is new."""
    *before, added = scatter(dealer, dealer.sample(LOOKS, count + 1), SIZE, radius)
    before[2] = replace(before[2], radius=radius / 2)
    removed, repainted, grown, *kept = before
    taken = {shape.colour for shape in (*before, added) if shape.kind == repainted.kind}
    if len(taken) == len(COLOURS):  # any new colour would make it another's twin
        return change(dealer, level, count, radius)
    paint = dealer.choice([colour for colour in COLOURS if colour not in taken])
    after = [replace(repainted, colour=paint), replace(grown, radius=radius), added, *kept]
    names = [shape.name for shape in before]
    questions = [
        dealer.multiple_choice(
            "removed",
            "Which shape of the first image left an empty place in the second?",
            removed.name,
            (name for name in names if name != repainted.name),
        ),
        dealer.multiple_choice(
            "added",
            "Which shape of the second image stands where the first image is empty?",
            added.name,
            (shape.name for shape in after[1:]),
        ),
        dealer.multiple_choice(
            "grown",
            "Which shape is larger in the second image than in the first?",
            grown.name,
            names,
        ),
        dealer.multiple_choice(
            "repainted",
            f"The {repainted.name} of the first image has another color in the second. Which?",
            paint,
            (colour for colour in COLOURS if colour != repainted.colour),
        ),
    ]
    media = [png(Canvas(*SIZE).shapes(*shapes).image()) for shapes in (before, after)]
    return Scene("change", level, media, questions)

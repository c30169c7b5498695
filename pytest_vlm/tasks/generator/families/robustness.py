"""One plain card (a word, a number, two shapes) made small, faint, cluttered or partly hidden."""

from collections.abc import Iterator
from itertools import product

from PIL import Image

from pytest_vlm.tasks.generator.canvas import BOLD, Canvas
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Scene, number, png, word
from pytest_vlm.tasks.generator.shapes import KINDS, Shape
from pytest_vlm.tasks.generator.words import NOUNS

WIDTH, HEIGHT = 768, 384
HUES = ("red", "green", "blue", "yellow")  # told apart even when faint
LEVELS: tuple[Level, ...] = ("medium", "hard")


def scenes(dealer: Dealer) -> Iterator[Scene]:
    for damage, level in product(("small", "faint", "cluttered", "occluded"), LEVELS):
        yield card(dealer, damage, level)


def card(dealer: Dealer, damage: str, level: Level) -> Scene:
    hard = level == "hard"
    label, amount = dealer.deal(NOUNS).upper(), dealer.randrange(1000, 10000)
    scale = (0.17 if hard else 0.28) if damage == "small" else 1
    kind, hue = dealer.deal(KINDS), dealer.deal(HUES)
    left = Shape(dealer.choice([h for h in HUES if h != hue]), kind, 110, 192, 70 * scale)
    right = Shape(hue, dealer.choice([k for k in KINDS if k != kind]), 658, 192, 70 * scale)
    canvas = Canvas(WIDTH, HEIGHT)
    if damage == "cluttered":
        scribble(canvas, dealer, 260 if hard else 90)
    canvas.shapes(left, right)
    canvas.text((384, 130), label, round(60 * scale), BOLD, anchor="mm")
    canvas.text((384, 254), str(amount), round(60 * scale), BOLD, anchor="mm")
    if damage == "cluttered":
        scribble(canvas, dealer, 90 if hard else 20)
    if damage == "occluded":
        fence(canvas, 7 if hard else 4)
    image = canvas.image()
    if damage == "faint":
        image = Image.blend(Image.new("RGB", image.size, "#d8d8d8"), image, 0.1 if hard else 0.2)
    questions = [
        word("word", "Which word is written in the picture?", label),
        number("number", "Which number is written in the picture?", amount),
        dealer.multiple_choice("shape", "What is the colored shape on the left?", left.kind, KINDS),
        dealer.multiple_choice(
            "colour", "What color is the shape on the right?", right.colour, HUES
        ),
    ]
    return Scene(damage, level, [png(image)], questions, [damage])


def scribble(canvas: Canvas, dealer: Dealer, strokes: int) -> None:
    for _ in range(strokes):
        x, y = dealer.randrange(WIDTH), dealer.randrange(HEIGHT)
        end = (x + dealer.randint(-140, 140), y + dealer.randint(-140, 140))
        canvas.line((x, y), end, dealer.choice(("#555555", "#888888", "#bbbbbb")), 2)


def fence(canvas: Canvas, width: int) -> None:
    """Slanted bars, too narrow to hide a whole stroke of any character."""
    for x in range(-HEIGHT, WIDTH, 26):
        canvas.line((x, -10), (x + HEIGHT, HEIGHT + 10), "#9a9a9a", width)

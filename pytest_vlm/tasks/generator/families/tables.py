"""Tables: finding a cell, and small sums over several."""

from collections.abc import Iterator

from PIL.Image import Image

from pytest_vlm.tasks.generator.canvas import BOLD, PALE, SANS, Canvas
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Scene, number, png, word
from pytest_vlm.tasks.generator.words import CITIES, GOODS

WIDTH = 768
Stock = dict[str, dict[str, int]]
"""Units by product and city."""


def scenes(dealer: Dealer) -> Iterator[Scene]:
    yield table(dealer, "easy", rows=3, columns=2)
    yield table(dealer, "easy", rows=4, columns=2)
    yield table(dealer, "medium", rows=6, columns=3)
    yield table(dealer, "medium", rows=7, columns=4)
    yield table(dealer, "hard", rows=12, columns=6)


def table(dealer: Dealer, level: Level, rows: int, columns: int) -> Scene:
    goods, cities = dealer.sample(GOODS, rows), dealer.sample(CITIES, columns)
    values = iter(dealer.sample(range(11, 990 if level == "hard" else 99), rows * columns))
    stock = {product: {city: next(values) for city in cities} for product in goods}
    one, two, three = dealer.sample(goods, 3)
    here, there = dealer.sample(cities, 2)
    ranked = sorted(goods, key=lambda product: -stock[product][here])
    above = dealer.deal(range(1, rows))
    limit = stock[ranked[above]][here]
    questions = [
        number("cell", f"How many {one} are in stock in {here}?", stock[one][here]),
        word("row", f"Which product has {stock[two][there]} units in {there}?", two),
        word("most", f"Which product has the most units in {here}?", ranked[0]),
        number(
            "sum",
            f"How many {three} are in stock in {here} and {there} together?",
            stock[three][here] + stock[three][there],
        ),
        number("above", f"How many products have more than {limit} units in {here}?", above),
    ]
    return Scene("table", level, [png(draw(stock, cities))], questions)


def draw(stock: Stock, cities: list[str]) -> Image:
    rows = [["Product", *cities], *([name, *map(str, row.values())] for name, row in stock.items())]
    pitch = min(60, 480 // len(rows))
    size, step = min(26, pitch // 2), (WIDTH - 200) / len(cities)
    canvas = Canvas(WIDTH, 84 + pitch * len(rows))
    canvas.text((24, 34), "Units in stock", 26, BOLD)
    for index, (name, *cells) in enumerate(rows):
        top, font = 64 + index * pitch, SANS if index else BOLD
        canvas.box((24, top), (WIDTH - 24, top + pitch), "white" if index % 2 else PALE, "#b8bec6")
        canvas.text((36, top + pitch / 2), name, size, font)
        for column, cell in enumerate(cells, 1):
            canvas.text((164 + column * step, top + pitch / 2), cell, size, font, anchor="rm")
    return canvas.image()

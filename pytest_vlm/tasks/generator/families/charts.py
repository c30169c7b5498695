"""Bar and line charts. Where values aren't printed, each lies on a grid line."""

from collections.abc import Iterator, Sequence

from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import File, Level, Scene, number, png, with_demo, word
from pytest_vlm.tasks.generator.words import CITIES, GOODS

Series = dict[str, list[int]]
PLAN: tuple[tuple[Level, int], ...] = (("easy", 4), ("easy", 5), ("medium", 6), ("hard", 7))


def scenes(dealer: Dealer) -> Iterator[Scene]:
    first, *others = (bar_chart(dealer, level, points) for level, points in PLAN)
    yield with_demo(first, "highest", "difference")
    yield from others
    yield from (line_chart(dealer, level, points) for level, points in PLAN)


def bar_chart(dealer: Dealer, level: Level, points: int) -> Scene:
    cities, series = dealer.sample(CITIES, points), sales(dealer, level, points)
    product = dealer.choice(list(series))
    sold = dict(zip(cities, series[product], strict=True))
    ranked, asked = sorted(cities, key=sold.__getitem__), dealer.rarest(sold)
    less, more = sorted(dealer.sample(cities, 2), key=sold.__getitem__)
    questions = [
        number("value", f"How many {product} were sold in {asked}?", sold[asked]),
        word("highest", f"Which city sold the most {product}?", ranked[-1]),
        word("lowest", f"Which city sold the fewest {product}?", ranked[0]),
        number(
            "difference",
            f"How many more {product} were sold in {more} than in {less}?",
            sold[more] - sold[less],
        ),
    ]
    return Scene("bar", level, [draw("bar", cities, series, level)], questions, ["bar"])


def line_chart(dealer: Dealer, level: Level, points: int) -> Scene:
    start, series = dealer.deal(range(1996, 2020, 3)), sales(dealer, level, points)
    product = dealer.choice(list(series))
    sold = dict(enumerate(series[product], start))
    ranked, asked = sorted(sold, key=sold.__getitem__), dealer.rarest(sold)
    less, more = sorted(dealer.sample(ranked, 2), key=sold.__getitem__)
    questions = [
        number("value", f"How many {product} were sold in {asked}?", sold[asked]),
        number("highest", f"In which year were the most {product} sold?", ranked[-1]),
        number("lowest", f"In which year were the fewest {product} sold?", ranked[0]),
        number(
            "difference",
            f"How many more {product} were sold in {more} than in {less}?",
            sold[more] - sold[less],
        ),
    ]
    chart = draw("line", [str(year) for year in sold], series, level)
    return Scene("line", level, [chart], questions, ["line"])


def sales(dealer: Dealer, level: Level, points: int) -> Series:
    """No two values of a series are equal, and no point hides another."""
    values = dealer.sample(range(12, 96, 7) if level == "easy" else range(10, 101, 10), 10)
    products = dealer.sample(GOODS, 3 if level == "hard" else 1)
    return {name: (values * 2)[3 * i : 3 * i + points] for i, name in enumerate(products)}


def draw(kind: str, labels: Sequence[str], series: Series, level: Level) -> File:
    with style.context("default"):  # not the user's matplotlibrc
        figure = Figure((7.68, 3.84), dpi=100, layout="constrained")
        axes = figure.subplots()
        width = 0.75 / len(series)
        for index, (name, values) in enumerate(series.items()):
            shift = (index - (len(series) - 1) / 2) * width
            if kind == "bar":
                axes.bar([x + shift for x in range(len(labels))], values, width, label=name)
            else:
                axes.plot(values, marker="os^"[index], label=name)
            for x, value in enumerate(values if level == "easy" else ()):
                ground = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
                axes.text(x, value + 4, str(value), ha="center", size=14, bbox=ground)
        axes.set_xticks(range(len(labels)), labels, size=13)
        axes.set(ylim=(0, 105), yticks=range(0, 101, 10), ylabel="Units sold", axisbelow=True)
        axes.set_title(f"Sales of {', '.join(series)}", size=15)
        if level != "easy":
            axes.grid(axis="y")
        if len(series) > 1:
            figure.legend(loc="outside right upper")
        surface = FigureCanvasAgg(figure)
        pixels, size = surface.print_to_buffer()  # type: ignore[no-untyped-call]
    return png(Image.frombytes("RGBA", size, pixels).convert("RGB"))

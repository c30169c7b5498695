"""Charts to SVG and PNG. The same chart always gives the same bytes."""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.transforms import Affine2D

from pytest_vlm.report.charts.chart import LEGEND_ROW, WIDTH, Chart, legend_places, palette
from pytest_vlm.report.text import one_line

_MARGIN = 18
_NOTE_LINE = 11
_PNG_DPI = 160
# matplotlib's settings are global, and Studio renders from several threads.
_DRAWING = threading.Lock()


def svg_file(chart: Chart) -> bytes:
    """With its title and note, on white."""
    with _style(chart.name):
        canvas = _Canvas(WIDTH + 2 * _MARGIN, _captioned_height(chart) + 2 * _MARGIN)
        canvas.captioned(chart, _MARGIN, _MARGIN)
        return canvas.save("svg")


def inline_svg(chart: Chart) -> str:
    """For a page that has the stylesheet: the colours are its variables, and follow its theme."""
    with _style(chart.name):
        canvas = _Canvas(WIDTH, chart.height)
        canvas.figure.patch.set_visible(False)
        canvas.plot(chart, 0, 0)
        svg = canvas.save("svg").decode()
    variables = {colour: f"var(--{name})" for name, colour in reversed(palette().items())}

    def themed(tag: re.Match[str]) -> str:
        return re.sub(r"(?<=: )#\w{6}", lambda hex: variables.get(hex[0], hex[0]), tag[0])

    body = svg.partition("</defs>")[2]
    body = re.sub(r'<g id="[^"]*"', "<g", body)  # they would repeat from chart to chart
    body = re.sub(r"<[^>]+>", themed, body)  # tags only: a label may look like a colour
    frame = f'viewBox="0 0 {WIDTH} {chart.height:g}" role="img" aria-label="{escape(chart.title)}"'
    return f"<svg {frame}>{body}"


def comparison_png(charts: Sequence[Chart], headline: str, small_print: str) -> bytes:
    """The verdict, and the charts below it in two columns."""
    lines = textwrap.wrap(one_line(headline), 86, max_lines=4)
    notes = textwrap.wrap(one_line(small_print), 124, max_lines=4)
    below = _MARGIN + 12.0 + 17 * len(lines)
    tops = [below + 13 * len(notes) + 6] * 2
    heights = [_captioned_height(chart) + _MARGIN for chart in charts]
    cuts = range(len(charts), -1, -1)
    cut = min(cuts, key=lambda cut: max(sum(heights[:cut]), sum(heights[cut:])))
    places = []
    for index, (chart, height) in enumerate(zip(charts, heights, strict=True)):
        column = int(index >= cut)
        places.append((chart, _MARGIN + column * (WIDTH + _MARGIN), tops[column]))
        tops[column] += height
    with _style("comparison"):
        canvas = _Canvas(2 * WIDTH + 3 * _MARGIN, max(tops))
        for index, line in enumerate(lines):
            canvas.text(_MARGIN + 8, _MARGIN + 12 + 17 * index, line, size=12, weight="bold")
        for index, line in enumerate(notes):
            canvas.text(_MARGIN + 8, below + 13 * index, line, "muted")
        for place in places:
            canvas.captioned(*place)
        return canvas.save("png")


class _Canvas:
    """A figure addressed in points from its top left corner."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure(figsize=(width / 72, height / 72))
        to_unit_square = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self.points = to_unit_square + self.figure.transFigure
        self.width, self.height = width, height

    def text(
        self, x: float, y: float, text: str, ink: str = "ink", size: float = 9, weight: str = ""
    ) -> None:
        style = {"color": palette()[ink], "size": size, "weight": weight or "normal"}
        self.figure.text(x, y, text, style, transform=self.points)

    def plot(self, chart: Chart, x: float, y: float) -> None:
        bottom = y + 4 + chart.plot_height
        left, width = x + chart.left, WIDTH - chart.left - 10
        box = (left / self.width, 1 - bottom / self.height)
        chart.draw(
            self.figure.add_axes((*box, width / self.width, chart.plot_height / self.height))
        )
        places = legend_places(chart.legend)
        for (text, colour), (offset, line) in zip(chart.legend, places, strict=True):
            base = bottom + chart.below + (line + 1) * LEGEND_ROW - 2
            dot = Circle((x + offset + 3, base - 3), 3.2, facecolor=colour, transform=self.points)
            self.figure.add_artist(dot)
            self.text(x + offset + 10, base, text)

    def captioned(self, chart: Chart, x: float, y: float) -> None:
        self.text(x + 8, y + 10, chart.title, size=11, weight="bold")
        for index, line in enumerate(_note_lines(chart)):
            self.text(x + 8, y + 24 + index * _NOTE_LINE, line, "muted", size=8)
        self.plot(chart, x, y + _captioned_height(chart) - chart.height)

    def save(self, kind: str) -> bytes:
        unsigned = ["Software"] if kind == "png" else ["Date", "Creator", "Format", "Type"]
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format=kind, dpi=_PNG_DPI, metadata=dict.fromkeys(unsigned))
        return buffer.getvalue()


def _note_lines(chart: Chart) -> list[str]:
    return textwrap.wrap(one_line(chart.note), 68, max_lines=6)


def _captioned_height(chart: Chart) -> float:
    return 20 + len(_note_lines(chart)) * _NOTE_LINE + chart.height


@contextmanager
def _style(salt: str) -> Iterator[None]:
    ink = palette()
    settings: dict[Any, object] = {
        "text.parse_math": False,  # `$` in a name is a dollar sign
        "text.color": ink["ink"],
        "font.size": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": salt,
        "axes.edgecolor": ink["line"],
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.facecolor": "none",
        "grid.color": ink["line"],
        **{f"{axis}tick.color": ink["line"] for axis in "xy"},
        **{f"{axis}tick.labelcolor": ink["muted"] for axis in "xy"},
        **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    }
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # a user's matplotlibrc must not change the bytes
        matplotlib.rcParams.update(settings)
        # In SVG the browser finds a font for any script; in the PNG such a letter is a box.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield

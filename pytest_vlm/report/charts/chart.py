"""What a chart is, and the parts that charts share. Lengths are in points."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from pytest_vlm.analysis import Summary
from pytest_vlm.report.assets import stylesheet
from pytest_vlm.report.standing import series
from pytest_vlm.report.text import clip, display_width, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH = 310
"""Narrow enough that the text can still be read when a phone scales the chart down."""
ROW = 31
AXIS_ROOM = 18
LEGEND_ROW = 14
_CHARACTER = 5.4
_ROW_CHARACTERS = 54

Key = tuple[str, str]
"""A legend's entry: its label and its colour."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Its file's name, without the suffix."""
    title: str
    note: str
    draw: Callable[[Axes], None]
    plot_height: float
    left: float = 8
    below: float = AXIS_ROOM
    legend: Sequence[Key] = ()

    @property
    def height(self) -> float:
        lines = max((line + 1 for _, line in legend_places(self.legend)), default=0)
        return self.plot_height + self.below + lines * LEGEND_ROW + 8


@cache
def palette() -> dict[str, str]:
    """The stylesheet's light colours, by the name of their variable."""
    return dict(re.findall(r"--([\w-]+): light-dark\((#\w{6})", stylesheet()))


def colours(summary: Summary) -> dict[str, str]:
    return {name: palette()[f"series-{index}"] for name, index in series(summary).items()}


def label(text: str, room: int) -> str:
    text = one_line(text)
    return clip(text, room if display_width(text) == len(text) else room // 2)


def legend_places(legend: Sequence[Key]) -> list[tuple[float, int]]:
    """The x and the line of each entry, as they flow across the chart."""
    places, x, line = [], 8.0, 0
    for text, _ in legend:
        width = 24 + display_width(text) * _CHARACTER
        if x > 8 and x + width > WIDTH + 10:
            x, line = 8.0, line + 1
        places.append((x, line))
        x += width
    return places


def draw_rows(axes: Axes, rows: Sequence[tuple[str, str]], row: float = ROW) -> list[float]:
    """Write each row's name and value above it, and return the y of each row's mark.

    Names stand above the marks, not beside them, so that long ones take no room from the plot.
    """
    axes.set_ylim(len(rows) * row, 0)
    axes.get_yaxis().set_visible(False)
    across = axes.get_yaxis_transform()
    for index, (name, value) in enumerate(rows):
        y = index * row + 11
        axes.text(0, y, label(name, max(12, _ROW_CHARACTERS - len(value))), transform=across)
        axes.text(1, y, value, transform=across, ha="right", color=palette()["muted"])
    return [index * row + 20 for index in range(len(rows))]


def draw_tracks(axes: Axes, ys: Sequence[float]) -> None:
    across = axes.get_yaxis_transform()
    axes.hlines(ys, 0, 1, transform=across, color=palette()["line"], linewidth=1, zorder=0)


def scale_x(axes: Axes, low: float, high: float, unit: Callable[[float], str]) -> bool:
    """Fit the x axis to the values, by ratio if they span a wide range. Returns whether they do."""
    from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator

    by_ratio = low > 0 and high / low > 12
    if by_ratio:
        axes.set_xscale("log")
        low, high = low / 1.3, high * 1.3
        steps = (1, 2, 5) if high / low < 100 else (1, 3) if high / low < 1000 else (1,)
        ticks = LogLocator(subs=steps, numticks=7).tick_values(low, high)
    else:
        low, high = 0, high * 1.1 or 1
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    axes.set_xlim(low, high)
    axes.xaxis.set_major_locator(FixedLocator([tick for tick in ticks if low <= tick <= high]))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(lambda tick, _: _trim(unit(tick)) if tick else "0")
    return by_ratio


def _trim(figure: str) -> str:
    """A round tick needs no trailing zeros."""
    return re.sub(r"(\.\d*[1-9])0+\b|\.0+\b", r"\1", figure)

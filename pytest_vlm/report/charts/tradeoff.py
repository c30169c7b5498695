"""Quality against what it takes, with the frontier."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pytest_vlm.analysis import CandidateSummary, Summary
from pytest_vlm.analysis.wording import count
from pytest_vlm.report import units
from pytest_vlm.report.charts.chart import Chart, colours, label, palette, scale_x
from pytest_vlm.report.standing import ranked

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Burden(NamedTuple):
    name: str
    words: str
    value: Callable[[CandidateSummary], float | None]
    unit: Callable[[float], str]


class Point(NamedTuple):
    x: float
    score: float
    low: float
    high: float
    rank: int
    name: str


def _gib(candidate: CandidateSummary) -> float | None:
    return candidate.peak_memory_mib and candidate.peak_memory_mib / 1024


_BURDENS = (
    Burden("latency", "p95 latency", lambda c: c.latency_ms.p95, units.duration),
    Burden("cost", "cost per item", lambda c: c.cost_per_item, units.dollars),
    Burden("memory", "peak memory", _gib, "{:g} GiB".format),
)


def tradeoff_charts(summary: Summary) -> list[Chart]:
    """One for each burden that is known of at least two candidates."""
    charts = []
    for burden in _BURDENS:
        points = [
            Point(x, c.score, *c.score_ci, rank, name)
            for rank, (name, c) in enumerate(ranked(summary), 1)
            if (x := burden.value(c)) is not None and c.score is not None and c.score_ci
        ]
        if len(points) > 1:
            charts.append(_tradeoff(burden, points, summary))
    return charts


def _tradeoff(burden: Burden, points: list[Point], summary: Summary) -> Chart:
    paints, ink = colours(summary), palette()

    def draw(axes: Axes) -> None:
        xs, scores, lows, highs, _, names = zip(*points, strict=True)
        scale_x(axes, min(xs), max(xs), burden.unit)
        axes.set_ylim(max(-0.05, min(lows) - 0.04), min(1.05, max(highs) + 0.04))
        axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
        axes.grid(axis="y")
        axes.tick_params(axis="y", length=0)
        edge = _edge([point for point in points if point.name in summary.pareto])
        steps = [point.x for point in edge], [point.score for point in edge]
        axes.step(*steps, where="post", color=ink["muted"], linewidth=1, linestyle=(0, (3, 3)))
        rims = [paints[name] for name in names]
        fills = [paints[name] if name in summary.pareto else ink["surface"] for name in names]
        axes.vlines(xs, lows, highs, color=rims, linewidth=3, alpha=0.3)
        axes.scatter(xs, scores, s=135, c=fills, edgecolors=rims, clip_on=False, zorder=3)
        for point in points:
            paint = ink["surface" if point.name in summary.pareto else "ink"]
            where = {"ha": "center", "va": "center_baseline"}
            axes.text(point.x, point.score, str(point.rank), where, size=7.5, color=paint)

    note = "Up and left is better. Filled points are on the frontier."
    if burden.name == "latency":
        kinds = {summary.candidates[point.name].latency_ms.timing or "" for point in points}
        note += f" Timings are {' or '.join(sorted(kinds))}."
    if absent := len(summary.candidates) - len(points):
        note += f" Not drawn, as unknown: {count(absent, 'candidate')}."
    return Chart(
        f"score-vs-{burden.name}",
        f"Score against {burden.words}",
        note,
        draw,
        plot_height=170,
        left=32,
        below=22,
        legend=[(f"{point.rank} {label(point.name, 40)}", paints[point.name]) for point in points],
    )


def _edge(frontier: list[Point]) -> list[Point]:
    """The frontier has more dimensions than the chart: these are its outline in this view."""
    edge: list[Point] = []
    for point in sorted(frontier, key=lambda point: (point.x, -point.score)):
        if not edge or point.score > edge[-1].score:
            edge.append(point)
    return edge

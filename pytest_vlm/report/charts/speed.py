"""Charts of time: how it is spread, and what a second or a parameter buys."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pytest_vlm.analysis import Percentiles, Summary, timed_records
from pytest_vlm.records import Run
from pytest_vlm.report import units
from pytest_vlm.report.charts.chart import (
    ROW,
    Chart,
    colours,
    draw_rows,
    draw_tracks,
    label,
    palette,
    scale_x,
)
from pytest_vlm.report.standing import percentile, ranked
from pytest_vlm.report.tables.resources import by_hardware

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS = 64
_RIDGE_ROW = 42
_DISTRIBUTIONS = {
    "latency_ms": ("latency", "Latency"),
    "ttft_ms": ("ttft", "Time to first token"),
}
_EFFICIENCIES = {
    "tokens_per_second": ("Tokens a second", "Output tokens over the whole latency."),
    "response_chars": ("Response length", "Mean characters an answer."),
    "score_per_second": ("Quality per second", "The score over the median latency."),
    "score_per_billion": ("Quality per billion parameters", "The score over the model's size."),
}

Spread = tuple[str, Percentiles, Sequence[float]]


def distribution_charts(run: Run, summary: Summary) -> list[Chart]:
    timed = {name: timed_records(run, name) for name in summary.candidates}
    charts = []
    for field, (file, title) in _DISTRIBUTIONS.items():
        rows: list[Spread] = []
        for name, candidate in ranked(summary):
            answered = (getattr(r, field) for r in timed[name] if r.status != "timeout")
            if times := [ms for ms in answered if ms is not None]:
                rows.append((name, getattr(candidate, field), times))
        if rows:
            charts.append(_distribution(file, title, rows, colours(summary)))
    return charts


def _distribution(file: str, title: str, rows: list[Spread], paints: dict[str, str]) -> Chart:
    kinds = sorted({figures.timing or "" for _, figures, _ in rows})

    def describe(figures: Percentiles) -> str:
        p50, p95 = (percentile(figures, value) for value in (figures.p50, figures.p95))
        return f"{p50}, p95 {p95}" + (f", {figures.timing}" if len(kinds) > 1 else "")

    def draw(axes: Axes) -> None:
        import numpy as np

        low, high = min(min(row[2]) for row in rows), max(max(row[2]) for row in rows)
        spaced = np.geomspace if scale_x(axes, low, high, units.duration) else np.linspace
        edges = spaced(*axes.get_xlim(), _BINS + 1)
        texts = [(name, describe(figures)) for name, figures, _ in rows]
        ys = [y + 17 for y in draw_rows(axes, texts, _RIDGE_ROW)]
        draw_tracks(axes, ys)
        for y, (name, figures, times) in zip(ys, rows, strict=True):
            counts = np.histogram(times, edges)[0]
            heights = np.where(counts, np.maximum(counts / counts.max() * 20, 1.5), 0)
            axes.stairs(y - heights, edges, baseline=y, fill=True, color=paints[name], alpha=0.8)
            marks = [value for value in (figures.p50, figures.p95) if value is not None]
            axes.vlines(marks, y - 20, y + 1, color=palette()["ink"], linewidth=0.8)

    counts = sorted({figures.count for _, figures, _ in rows})
    how_many = f"{counts[0]:,}" + (f" to {counts[-1]:,}" if len(counts) > 1 else "")
    note = f"{how_many} {' or '.join(kinds)} timings each. Lines mark the median and p95."
    if any(figures.timeouts for _, figures, _ in rows):
        note += " Timeouts count in both, but aren't drawn."
    return Chart(file, title, note, draw, len(rows) * _RIDGE_ROW)


def efficiency_charts(summary: Summary) -> list[Chart]:
    """Bars by hardware label, for each figure that at least two candidates have."""
    paints = colours(summary)
    machines = {candidate.hardware for candidate in summary.candidates.values()}
    charts = []
    for field, (title, note) in _EFFICIENCIES.items():
        bars = [
            (_on(name, c.hardware if len(machines) > 1 else None), value, paints[name])
            for name, c in by_hardware(summary)
            if (value := getattr(c, field)) is not None
        ]
        if len(bars) > 1:
            charts.append(_bars(field.replace("_", "-"), title, note, bars))
    return charts


def _on(name: str, hardware: str | None) -> str:
    return f"{label(name, 30)} on {label(hardware, 20)}" if hardware else name


def _bars(file: str, title: str, note: str, bars: list[tuple[str, float, str]]) -> Chart:
    def draw(axes: Axes) -> None:
        _, values, paints = zip(*bars, strict=True)
        axes.set_xlim(0, max(values) or 1)
        axes.set_axis_off()
        ys = draw_rows(axes, [(name, units.number(value)) for name, value, _ in bars])
        draw_tracks(axes, ys)
        axes.hlines(ys, 0, values, color=paints, linewidth=7)

    return Chart(file, title, note, draw, len(bars) * ROW, below=0)

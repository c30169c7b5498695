"""Charts of the score: overall, by outcome and by tag."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_vlm.analysis import Summary
from pytest_vlm.report import units
from pytest_vlm.report.charts.chart import (
    ROW,
    Chart,
    colours,
    draw_rows,
    draw_tracks,
    label,
    palette,
)
from pytest_vlm.report.standing import ranked, standing
from pytest_vlm.report.tables.quality import OUTCOMES, outcomes_seen, tag_sizes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TAGS = 30
MOST_CANDIDATES = 4
"""Beyond this many, the shaded table of tags is the easier to read."""
_EXPLAINED = ("misformatted", "unparsed", "truncated")


def scores_chart(summary: Summary) -> list[Chart]:
    rows = [
        (name, c.score, c.score_ci)
        for name, c in ranked(summary)
        if c.score is not None and c.score_ci
    ]

    def draw(axes: Axes) -> None:
        _score_axis(axes)
        texts = [(_with_standing(name, summary), units.score(score)) for name, score, _ in rows]
        ys = draw_rows(axes, texts)
        draw_tracks(axes, ys)
        names, scores, intervals = zip(*rows, strict=True)
        paints = [colours(summary)[name] for name in names]
        lows, highs = zip(*intervals, strict=True)
        axes.hlines(ys, lows, highs, color=paints, linewidth=7, alpha=0.35)
        axes.scatter(scores, ys, s=52, c=paints, linewidths=0, clip_on=False, zorder=3)

    note = "The mean over tasks, and its 95% interval."
    return [Chart("scores", "Score", note, draw, len(rows) * ROW)] if rows else []


def _with_standing(name: str, summary: Summary) -> str:
    place = standing(name, summary)
    telling = place.tone in ("good", "bad") and len(summary.candidates) > 1
    return f"{label(name, 32)} · {place.text}" if telling else name


def outcomes_chart(summary: Summary) -> list[Chart]:
    rows = [(name, c) for name, c in ranked(summary) if c.items]
    paints = {kind: palette()[f"outcome-{kind}"] for kind in outcomes_seen(summary)}

    def draw(axes: Axes) -> None:
        axes.set_xlim(0, 1)
        axes.set_axis_off()
        texts = [(name, f"{c.outcomes.get('correct', 0):,} of {c.items:,}") for name, c in rows]
        ys = draw_rows(axes, texts)
        starts = [0.0] * len(rows)
        for kind, paint in paints.items():
            ends = [
                start + c.outcomes.get(kind, 0) / c.items
                for start, (_, c) in zip(starts, rows, strict=True)
            ]
            axes.hlines(ys, starts, ends, color=paint, linewidth=9)
            starts = ends

    meanings = [f" {k.capitalize()}: {OUTCOMES[k]}." for k in paints if k in _EXPLAINED]
    note = "Why the score is what it is." + "".join(meanings)
    legend = list(paints.items())
    chart = Chart("outcomes", "Outcomes", note, draw, len(rows) * ROW, below=4, legend=legend)
    return [chart] if rows else []


def tags_chart(summary: Summary) -> list[Chart]:
    sizes = tag_sizes(summary)
    tags = sorted(sorted(sizes, key=lambda tag: -sizes[tag])[:MOST_TAGS])
    candidates = [(name, c) for name, c in ranked(summary) if c.by_tag]
    paints = colours(summary)
    step = 5
    row = max(26, 12 + step * len(candidates))
    margin = (row - step * len(candidates)) / 2

    def draw(axes: Axes) -> None:
        _score_axis(axes)
        axes.set_ylim(len(tags) * row, 0)
        axes.get_yaxis().set_visible(False)
        draw_tracks(axes, [index * row for index in range(1, len(tags))])
        for index, tag in enumerate(tags):
            axes.text(-0.04, (index + 0.5) * row, label(tag, 22), ha="right", va="center")
        for rank, (name, candidate) in enumerate(candidates):
            marks = [
                (index * row + margin + (rank + 0.5) * step, result.score, *result.score_ci)
                for index, tag in enumerate(tags)
                if (result := candidate.by_tag.get(tag))
            ]
            if marks:
                ys, scores, lows, highs = zip(*marks, strict=True)
                axes.hlines(ys, lows, highs, color=paints[name], linewidth=step / 2, alpha=0.35)
                axes.scatter(scores, ys, s=28, c=paints[name], linewidths=0, clip_on=False)

    if not tags or len(candidates) > MOST_CANDIDATES:
        return []
    which = f" The {MOST_TAGS} largest tags." if len(sizes) > MOST_TAGS else ""
    return [
        Chart(
            "tags",
            "Tags, with their intervals",
            f"A tag with few tasks says little.{which}",
            draw,
            len(tags) * row,
            left=16 + 5.1 * min(22, max(map(len, tags))),
            legend=[(label(name, 40), paints[name]) for name, _ in candidates],
        )
    ]


def _score_axis(axes: Axes) -> None:
    axes.set_xlim(0, 1)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])

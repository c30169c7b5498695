"""Charts. Each is described once, and `render` turns it into SVG or PNG with matplotlib."""

from pytest_vlm.report.charts.chart import Chart
from pytest_vlm.report.charts.quality import outcomes_chart, scores_chart, tags_chart
from pytest_vlm.report.charts.speed import distribution_charts, efficiency_charts
from pytest_vlm.report.charts.tradeoff import tradeoff_charts

NAMES = (
    "scores",
    "outcomes",
    "tags",
    "score-vs-latency",
    "score-vs-cost",
    "score-vs-memory",
    "latency",
    "ttft",
    "tokens-per-second",
    "response-chars",
    "score-per-second",
    "score-per-billion",
)

__all__ = [
    "NAMES",
    "Chart",
    "distribution_charts",
    "efficiency_charts",
    "outcomes_chart",
    "scores_chart",
    "tags_chart",
    "tradeoff_charts",
]

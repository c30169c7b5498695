"""report.html: one file that needs nothing else."""

from __future__ import annotations

from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING

from pytest_vlm.analysis import Summary
from pytest_vlm.analysis.wording import count
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.records import Run
from pytest_vlm.report import standing, units
from pytest_vlm.report.assets import asset, method_html, stylesheet
from pytest_vlm.report.charts import Chart
from pytest_vlm.report.explorer import explorer_json
from pytest_vlm.report.outline import Outline, outline
from pytest_vlm.report.tables import decision, quality
from pytest_vlm.report.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_ROWS = 500


def render_html(run: Run, summary: Summary, hooks: Hooks, media: bool = True) -> str:
    """The whole page. Without `media` it holds no picture."""
    return page(outline(run, summary, hooks), media)


def page(content: Outline, media: bool) -> str:
    from pytest_vlm.report.charts.render import inline_svg

    run, summary = content.run, content.summary
    script = asset("report.js")
    return (
        _templates()
        .get_template("report.html.jinja")
        .render(
            content=content,
            summary=summary,
            scope=standing.scope(run, summary),
            date=run.manifest.created[:10],
            figures=_key_figures(summary),
            series=standing.series(summary),
            tags=sorted({tag for task in run.tasks.values() for tag in task.tags}),
            outcomes=quality.outcomes_seen(summary),
            explorer=explorer_json(run, summary, media),
            inline_svg=inline_svg,
            method=method_html(),
            stylesheet=stylesheet(),
            script=script,
            script_digest=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )


def summary_table_html(run: Run, summary: Summary) -> str:
    """The verdict and the candidates' table, as a fragment that takes a notebook's styles."""
    template = _templates().get_template("notebook.html.jinja")
    scope = standing.scope(run, summary)
    return template.render(summary=summary, scope=scope, section=decision.overview(summary))


def _key_figures(summary: Summary) -> list[tuple[str, str, str]]:
    """Of the candidate that the verdict is about: each a label, a value and small print."""
    alone = next(iter(summary.candidates)) if len(summary.candidates) == 1 else None
    if (name := summary.recommended or alone) is None:
        return []
    best = summary.candidates[name]
    times = best.latency_ms
    p95 = standing.percentile(times, times.p95)
    errors, p50 = units.percent(best.error_rate), standing.percentile(times, times.p50)
    figures = [
        ("Score", units.score(best.score), f"95% interval {units.interval(best.score_ci)}"),
        ("Fully correct", units.percent(best.correct_rate), f"{errors} errors"),
        ("Median latency", p50, f"p95 {p95}, {standing.timing(times)}"),
        ("Peak memory", units.memory(best.peak_memory_mib), ""),
    ]
    if best.cost_per_item is not None:
        figures.append(("Cost per item", standing.item_cost(best), best.cost_source))
    return [figure for figure in figures if figure[1] != units.ABSENT]


@cache
def _templates() -> Environment:
    import jinja2
    from markupsafe import Markup

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    environment.globals.update(standing=standing, count=count, MOST_ROWS=MOST_ROWS)
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    return environment

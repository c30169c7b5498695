"""What a report holds, and in what order. HTML and Markdown both follow it."""

from dataclasses import dataclass

from pytest_vlm.analysis import Summary
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.records import Run
from pytest_vlm.report import charts
from pytest_vlm.report.charts import Chart
from pytest_vlm.report.section import Section, filled
from pytest_vlm.report.tables import decision, provenance, quality, resources


@dataclass(frozen=True)
class Part:
    anchor: str
    title: str
    blocks: list[Section | Chart]

    @property
    def sections(self) -> list[Section]:
        return [block for block in self.blocks if isinstance(block, Section)]


@dataclass(frozen=True)
class Outline:
    run: Run
    summary: Summary
    parts: list[Part]
    """Between the verdict and the tasks."""
    provenance: list[Section]

    @property
    def charts(self) -> list[Chart]:
        return [block for part in self.parts for block in part.blocks if isinstance(block, Chart)]


def outline(run: Run, summary: Summary, hooks: Hooks) -> Outline:
    comparison: list[Section | Chart] = [
        *charts.scores_chart(summary),
        *charts.outcomes_chart(summary),
        *filled(decision.overview(summary)),
        *charts.tradeoff_charts(summary),
        *filled(decision.gates(summary)),
        *decision.regressions(summary),
        *quality.advice(summary),
        *filled(quality.errors(summary), decision.pairs(summary), decision.cascades(summary)),
    ]
    answers: list[Section | Chart] = [
        *filled(quality.by_tag(summary)),
        *charts.tags_chart(summary),
        *filled(quality.outcomes(summary), quality.structured(summary), quality.field_f1(summary)),
        *filled(quality.judge(summary), quality.perturbations(summary), quality.metrics(summary)),
        *quality.review(summary),
    ]
    effort: list[Section | Chart] = [
        *charts.distribution_charts(run, summary),
        *filled(resources.times(summary)),
        *charts.efficiency_charts(summary),
        *filled(resources.efficiency(summary), resources.spend(summary)),
        *filled(resources.projection(summary), resources.routes(summary)),
    ]
    parts = [
        Part("results", "Results", comparison),
        Part("quality", "Quality", answers),
        Part("speed", "Speed and cost" if resources.has_costs(summary) else "Speed", effort),
        Part("more", "More", [*_users_sections(run, summary, hooks)]),
    ]
    origin = provenance.sections(run, prompts=True)
    return Outline(run, summary, [part for part in parts if part.blocks], origin)


def _users_sections(run: Run, summary: Summary, hooks: Hooks) -> list[Section]:
    sections: list[Section] = []
    for returned in reversed(hooks.pytest_vlm_report_sections(run=run, summary=summary)):
        sections += returned if isinstance(returned, list | tuple) else [returned]
    for section in sections:
        if not isinstance(section, Section):
            raise UsageError(
                f"pytest_vlm_report_sections gave a {type(section).__name__}: "
                "return a list of pytest_vlm.report.Section(title, text, columns, rows)"
            )
    return sections

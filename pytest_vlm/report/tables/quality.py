"""How good the answers were: by tag, outcome and field, under damage, and as graded."""

from collections.abc import Callable, Mapping
from functools import partial

from pytest_vlm.analysis import CandidateSummary, Summary
from pytest_vlm.analysis.figures import TagScore
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.core.record import Outcome
from pytest_vlm.report import units
from pytest_vlm.report.section import Cell, Section, figure, tabulate
from pytest_vlm.report.standing import hints, ranked

Columns = dict[str, Callable[[CandidateSummary], str]]
OUTCOMES: dict[Outcome, str] = {
    "correct": "full marks",
    "partial": "part of the marks",
    "wrong": "no marks",
    "misformatted": "the expected answer amid other words",
    "unparsed": "no single answer to read",
    "truncated": "cut off by the token limit",
    "refused": "the server refused",
    "error": "the attempt failed, and scores 0",
    "unscored": "nothing to score by",
}


def outcomes_seen(summary: Summary) -> list[Outcome]:
    candidates = summary.candidates.values()
    return [kind for kind in OUTCOMES if any(c.outcomes.get(kind) for c in candidates)]


def tag_sizes(summary: Summary) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for candidate in summary.candidates.values():
        for tag, result in candidate.by_tag.items():
            sizes[tag] = max(sizes.get(tag, 0), result.tasks)
    return dict(sorted(sizes.items()))


def scores(summary: Summary, title: str, with_outcomes: bool) -> Section:
    columns: Columns = {
        "score": lambda c: units.score(c.score),
        "95% interval": lambda c: units.interval(c.score_ci),
    }
    columns |= _outcome_columns(summary) if with_outcomes else {"tasks": lambda c: f"{c.tasks:,}"}
    return tabulate(title, "candidate", ranked(summary), columns)


def outcomes(summary: Summary) -> Section:
    return tabulate("Outcome counts", "candidate", ranked(summary), _outcome_columns(summary))


def _outcome_columns(summary: Summary) -> Columns:
    def times(kind: Outcome, candidate: CandidateSummary) -> str:
        return f"{candidate.outcomes.get(kind, 0):,}"

    return {
        **{kind: partial(times, kind) for kind in outcomes_seen(summary)},
        "not run": lambda c: units.some_or_absent(c.missing),
        "cached": lambda c: units.some_or_absent(c.cached),
    }


def by_tag(summary: Summary) -> Section:
    def cell(result: TagScore | None) -> Cell:
        return _shaded(result.score, units.interval(result.score_ci)) if result else _shaded(None)

    candidates = ranked(summary)
    rows = [
        [tag, figure(f"{size:,}"), *(cell(c.by_tag.get(tag)) for _, c in candidates)]
        for tag, size in tag_sizes(summary).items()
    ]
    return Section("Score by tag", "", ["tag", "tasks", *(name for name, _ in candidates)], rows)


def structured(summary: Summary) -> Section:
    return tabulate(
        "Validity and consistency",
        "candidate",
        ranked(summary),
        {
            "valid JSON": lambda c: units.percent(c.json_valid),
            "schema valid": lambda c: units.percent(c.schema_valid),
            "rules valid": lambda c: units.percent(c.rules_valid),
            "consistency": lambda c: units.percent(c.consistency),
        },
    )


def field_f1(summary: Summary) -> Section:
    return _by_name(summary, "F1 by field", "field", lambda c: c.field_f1, _shaded)


def metrics(summary: Summary) -> Section:
    return _by_name(summary, "Your metrics", "metric", lambda c: c.metrics, lambda value: value)


def judge(summary: Summary) -> Section:
    return tabulate(
        "The judge's grades",
        "candidate",
        [(name, c.judge) for name, c in ranked(summary) if c.judge],
        {
            "grade": lambda graded: units.score(graded.score),
            "95% interval": lambda graded: units.interval(graded.score_ci),
            "tasks": lambda graded: f"{graded.tasks:,}",
            "ungraded": lambda graded: units.some_or_absent(graded.ungraded),
            "failed": lambda graded: units.percent(graded.error_rate),
            "cost": lambda graded: units.dollars(graded.cost_usd),
        },
        "Grades and their cost stand apart from the score.",
    )


def perturbations(summary: Summary) -> Section:
    candidates = ranked(summary)
    blind = list(dict.fromkeys(key for _, c in candidates for key in c.answered_blank))
    text = f"Answered right with the picture blanked: {listing(blind)}" if blind else ""
    return tabulate(
        "Loss on damaged media",
        "candidate",
        [(name, damage) for name, c in candidates for damage in c.perturbations.items()],
        {
            "damage": lambda item: Cell(item[0]),
            "clean": lambda item: units.score(item[1].clean_score),
            "damaged": lambda item: units.score(item[1].score),
            "loss": lambda item: units.change(item[1].loss),
            "95% interval": lambda item: units.change_interval(item[1].loss_ci),
            "errors": lambda item: units.some_or_absent(item[1].errors),
        },
        text,
    )


def review(summary: Summary) -> list[Section]:
    if not (figures := summary.review):
        return []
    verdicts = count(figures.verdicts, "verdict")
    if not figures.finished:
        return [Section("Blind review", f"{verdicts} so far, hidden until the review is finished.")]
    graders = {"scorer": figures.scorer_agreement, "judge": figures.judge_agreement}
    agreements = [
        f"The {grader} agrees with {units.percent(agreed.rate)} of {agreed.verdicts:,}."
        for grader, agreed in graders.items()
        if agreed
    ]
    section = tabulate(
        "Blind review",
        "candidate",
        figures.candidates.items(),
        {
            "grade": lambda c: units.score(c.grade),
            "graded": lambda c: units.some_or_absent(c.graded),
            "won / tied / lost": lambda c: (
                f"{c.wins} / {c.ties} / {c.losses}" if c.wins + c.ties + c.losses else units.ABSENT
            ),
        },
        " ".join([f"A person gave {verdicts}.", *agreements]),
    )
    return [section]


def advice(summary: Summary) -> list[Section]:
    found = hints(summary)
    return [Section("Worth a look", "\n\n".join(found))] if found else []


def errors(summary: Summary) -> Section:
    rows = [
        [cause.status, cause.count, ", ".join(cause.candidates), cause.message]
        for cause in summary.errors
    ]
    return Section("Errors", "", ["kind", "count", "candidates", "cause"], rows)


def _shaded(value: float | None, aside: str = "") -> Cell:
    return Cell(units.score(value), figure=True, shade=value, aside=aside)


def _by_name(
    summary: Summary,
    title: str,
    key: str,
    values: Callable[[CandidateSummary], Mapping[str, float | None]],
    cell: Callable[[float | None], object],
) -> Section:
    columns = {name: values(candidate) for name, candidate in ranked(summary)}
    names = sorted({name for column in columns.values() for name in column})
    rows = [[name, *(cell(column.get(name)) for column in columns.values())] for name in names]
    return Section(title, "", [key, *columns], rows)

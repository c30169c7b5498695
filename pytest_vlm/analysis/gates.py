"""Judging each gate for each candidate."""

from collections.abc import Callable, Mapping
from math import isinf

from pytest_vlm.analysis.answers import Answers
from pytest_vlm.analysis.figures import CandidateSummary
from pytest_vlm.analysis.gate_syntax import Gate, parse_gate
from pytest_vlm.analysis.metrics import SHARE
from pytest_vlm.analysis.summary import Change, GateResult, GateStatus, Regression
from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.core.errors import suggest
from pytest_vlm.records import Run

BASELINE = "baseline"
_STATUS: dict[bool | None, GateStatus] = {True: "passed", False: "failed", None: "skipped"}
Ruling = tuple[bool | None, float | None, str]
"""Whether a gate was met, on what value, and why."""


def judge_gates(
    run: Run,
    answers: Mapping[str, Answers],
    figures: Callable[[str, str | None], CandidateSummary],
    regressions: Mapping[str, Regression],
    complete: bool,
) -> list[GateResult]:
    """`figures` gives a candidate's figures, overall or in a tag."""
    gates = {gate.text: gate for gate in map(parse_gate, run.manifest.options.gates)}
    blanket = {
        name: _blanket_ruling(run, complete) or _idle(its, answers) for name, its in answers.items()
    }
    results = [
        _result(text, name, blanket[name] or _rule(gate, its, figures))
        for text, gate in gates.items()
        for name, its in answers.items()
    ]
    if run.baseline is not None:
        results += [
            _result(BASELINE, name, blanket[name] or _rule_on_baseline(name, regressions.get(name)))
            for name in answers
        ]
    if run.manifest.options.require == "any":
        _excuse_others(results, {n for n, its in answers.items() if its.entry.kind == "mock"})
    return results


def _result(gate: str, candidate: str, ruling: Ruling) -> GateResult:
    met, value, message = ruling
    return GateResult(
        name=f"{gate}[{candidate}]",
        gate=gate,
        candidate=candidate,
        status=_STATUS[met],
        met=met,
        value=value,
        message=message,
    )


def _blanket_ruling(run: Run, complete: bool) -> Ruling | None:
    manifest = run.manifest
    if manifest.stopped:
        return False, None, f"the run stopped early ({manifest.stopped}); --vlm-resume finishes it"
    if manifest.subset:
        return None, None, f"not judged on part of a run: {manifest.subset}"
    if not complete:
        return False, None, "the run is incomplete; --vlm-resume finishes it"
    return None


def _idle(its: Answers, answers: Mapping[str, Answers]) -> Ruling | None:
    """`-k` may pick among the candidates. Where it leaves none at all, the gates have no data."""
    if not its.measured and any(other.measured for other in answers.values()):
        return None, None, "none of this candidate's tests was selected"
    return None


def _rule(
    gate: Gate, answers: Answers, figures: Callable[[str, str | None], CandidateSummary]
) -> Ruling:
    its = figures(answers.name, gate.tag)
    if gate.tag is not None and not its.items:
        if gate.tag in answers.run.manifest.known_tags:
            return None, None, f"no task with the tag '{gate.tag}' was selected"
        return False, None, f"no data: no task has the tag '{gate.tag}'"
    subject = gate.name if gate.argument is None else f"{gate.name}[{gate.argument}]"
    if gate.metric.graded and its.judge and its.judge.ungraded:
        waiting = count(its.judge.ungraded, "answer")
        return False, None, f"no data for {subject}: the judge has yet to grade {waiting}"
    value = gate.metric.read(its, gate.argument or "")
    if value is None:
        unanswered = its.items and its.error_rate == 1
        why = "every request failed" if unanswered else gate.metric.lacking
        if gate.name == "field_f1" and its.field_f1:
            why = f"no task has that field; {suggest(gate.argument or '', its.field_f1)}"
        return False, None, f"no data for {subject}: {why}"

    basis = count(its.tasks, "task")
    if gate.metric.times:
        times = gate.metric.times(its)
        basis = count(times.count, f"{times.timing} timing")
        basis += f" for {its.items:,} items" if times.count < its.items else ""
        basis += f", {count(times.timeouts, 'timeout')}" if times.timeouts else ""
    else:
        errors, unscored = its.outcomes["error"], its.tasks - its.scored_tasks
        basis += f", {unscored:,} unscored" if unscored else ""
        basis += f", {count(errors, 'error')}" if errors else ""
    basis += "; a mock says nothing about a model" if its.mock else ""
    if isinf(value):
        return False, None, f"{subject} is a timeout, slower than any limit ({basis})"
    met, show = gate.holds(value), gate.metric.quantity.show
    shown, limit = show(value), show(gate.limit)
    if shown == limit and not met and value != gate.limit:
        unit = next(iter(gate.metric.quantity.units))
        shown, limit = (f"{number:.9g} {unit}".strip() for number in (value, gate.limit))
    elif gate.metric.quantity is SHARE:
        limit = f"{gate.limit:g}"
    verb = "meets" if met else "needs"
    return met, value, f"{subject} is {shown}, {verb} {gate.relation} {limit} ({basis})"


def _rule_on_baseline(name: str, regression: Regression | None) -> Ruling:
    if regression is None:
        return False, None, f"no data: the baseline has no candidate named '{name}'"
    if not regression.changes:
        return False, None, "no data: the run and the baseline share no scored task"
    overall = regression.changes[0]
    losses = [_told(change) for change in regression.changes if change.regressed]
    if losses:
        headline = f"a loss beyond noise: {listing(losses, 3)}"
    elif regression.latency.regressed:
        headline = "slower than the baseline"
    else:
        headline = f"no loss beyond noise: {_told(overall)}"
    edits = {
        "added": regression.added,
        "changed": regression.changed,
        "not run": regression.removed,
    }
    if told := [f"{len(keys):,} {label}" for label, keys in edits.items() if keys]:
        headline += f"; tasks: {', '.join(told)}"
    if regression.baseline_candidate != name:
        headline += f"\nCompared with the baseline's {regression.baseline_candidate}."
    message = "\n".join((headline, *regression.particulars()))
    return not regression.regressed, round(overall.after - overall.before, 9), message


def _told(change: Change) -> str:
    return (
        f"{'score' if change.tag is None else f'score[{change.tag}]'} went from "
        f"{change.before:.3f} to {change.after:.3f} ({change.lost:,} lost and {change.won:,} won "
        f"of {count(change.tasks, 'task')}, p = {change.p_value:.2g})"
    )


def _excuse_others(results: list[GateResult], mocks: set[str]) -> None:
    """One candidate that passes every gate is enough, but a mock never stands in for a model."""
    failing = {result.candidate for result in results if result.met is False}
    unfit = failing | mocks if failing - mocks else failing
    passing = [r.candidate for r in results if r.met and r.candidate not in unfit]
    for result in results:
        if passing and result.met is False:
            result.status = "skipped"
            first, newline, rest = result.message.partition("\n")
            result.message = f"{first}; not required, as {passing[0]} passes{newline}{rest}"

"""Gates first, then the Pareto frontier, then one recommendation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import fsum, inf

from pytest_vlm.analysis.answers import Answers
from pytest_vlm.analysis.comparison import differences
from pytest_vlm.analysis.figures import CandidateSummary
from pytest_vlm.analysis.intervals import difference_interval
from pytest_vlm.analysis.summary import Summary
from pytest_vlm.analysis.timing import TIMED_ON, or_slowest, timed_concurrency
from pytest_vlm.analysis.wording import count, dollars, duration
from pytest_vlm.records import Run


@dataclass(frozen=True)
class Contender:
    """An eligible candidate. A cost or time that is unknown is infinite, so it never wins."""

    answers: Answers
    score: float
    """On the tasks that all contenders answered."""
    cost: float
    latency: float
    clock: object
    """Latencies can be compared only where this is equal. None if nothing was timed."""
    memory: float | None

    @property
    def name(self) -> str:
        return self.answers.name

    def dominates(self, other: "Contender") -> bool:
        if self.clock and other.clock and self.clock != other.clock:
            return False
        axes = [(-self.score, -other.score), (self.cost, other.cost), (self.latency, other.latency)]
        if self.memory and other.memory:
            axes.append((self.memory, other.memory))
        return all(own <= its for own, its in axes) and any(own < its for own, its in axes)

    def advantage(self, other: "Contender") -> str | None:
        """How it is cheaper, or else quicker where costs don't tell them apart."""
        if self.cost < other.cost < inf:
            return f"cheaper ({dollars(self.cost)} an item against {dollars(other.cost)})"
        if self.cost <= other.cost and self.clock == other.clock and self.latency < other.latency:
            slower = "a timeout" if other.latency == inf else duration(other.latency)
            return f"quicker ({duration(self.latency)} at p95 against {slower})"
        return None

    def most_behind(self, other: "Contender") -> float:
        return difference_interval(differences(other.answers, self.answers))[1]


def decide(run: Run, answers: Mapping[str, Answers], summary: Summary) -> None:
    """Fill in the summary's frontier, recommendation and verdicts."""
    for name, figures in summary.candidates.items():
        figures.verdict = _objection(name, summary) or ""
        figures.eligible = not figures.verdict
    eligible = [answers[name] for name, its in summary.candidates.items() if its.eligible]
    contenders = _contenders(eligible, summary.candidates)
    frontier = [its for its in contenders if not any(rival.dominates(its) for rival in contenders)]
    summary.pareto = [its.name for its in frontier]

    if reason := _withheld(run, summary, bool(eligible), bool(contenders)):
        summary.verdict = f"No candidate is recommended: {reason}."
        for its in eligible:
            summary.candidates[its.name].verdict = f"Not ranked: {reason}."
        return

    tolerance = run.manifest.options.tolerance
    # Of those that tie in both, the frontier has kept only the quickest that can be compared.
    best = min(frontier, key=lambda its: (-its.score, its.cost))
    near = [its for its in frontier if its.advantage(best) and its.most_behind(best) <= tolerance]
    unbeaten = [its for its in near if not any(rival.advantage(its) for rival in near)]
    chosen = min(unbeaten, key=lambda its: its.cost, default=best)
    summary.recommended = chosen.name
    if len(summary.candidates) == 1:
        # It won by default, whatever its score, so the sentence only states that score.
        gates = " and fails no gate, with" if summary.gates else ", with no gate to pass and"
        result = f"{chosen.score:.3f}{gates} no rival to compare with."
        summary.verdict = f"{chosen.name} scores {result}"
        summary.candidates[chosen.name].verdict = f"Scores {result}"
        return
    why = _case_for(chosen, best, contenders, summary, tolerance)
    summary.verdict = f"{chosen.name} is recommended: {why}."
    for contender in contenders:
        summary.candidates[contender.name].verdict = (
            f"Recommended: {why}."
            if contender is chosen
            else _case_against(contender, chosen, best, contenders, tolerance)
        )


def _objection(name: str, summary: Summary) -> str | None:
    figures = summary.candidates[name]
    unmet = [gate for gate in summary.gates if gate.candidate == name and gate.met is False]
    if unmet:
        more = f"; it fails {count(len(unmet) - 1, 'other gate')} too" if unmet[1:] else ""
        return f"Fails the gate {unmet[0].gate}: {unmet[0].message.splitlines()[0]}{more}."
    if figures.mock:
        return "A mock: its figures say nothing about any model."
    if not figures.items:
        return "Has no results."
    if figures.error_rate == 1:
        return "Every request failed."
    if figures.score is None:
        return "Has no score: its tasks have no expected answers."
    return None if figures.score else "Scored 0 on every task."


def _contenders(
    eligible: Sequence[Answers], figures: Mapping[str, CandidateSummary]
) -> list[Contender]:
    shared = set.intersection(*(set(its.scores) for its in eligible)) if eligible else set()
    contenders = []
    for answers in eligible if shared else ():
        its = figures[answers.name]
        latency = or_slowest(its.latency_ms.p95, its.latency_ms)
        kind = its.latency_ms.timing
        clock = (kind, timed_concurrency(answers, kind), answers.entry.facts.get(TIMED_ON))
        contenders.append(
            Contender(
                answers,
                score=round(fsum(answers.scores[key] for key in shared) / len(shared), 9),
                cost=inf if its.cost_per_item is None else its.cost_per_item,
                latency=inf if latency is None else latency,
                clock=None if latency is None else clock,
                memory=its.peak_memory_mib,
            )
        )
    return contenders


def _withheld(run: Run, summary: Summary, any_eligible: bool, comparable: bool) -> str | None:
    figures = summary.candidates.values()
    if not summary.complete:
        return "the run is incomplete"
    if run.manifest.subset:
        return "this is only part of a run"
    if not any_eligible:
        if figures and all(its.mock for its in figures):
            return "a mock says nothing about a model"
        if any(gate.met is False for gate in summary.gates):
            return "none is eligible, as no model passes every gate"
        if figures and all(its.error_rate == 1 for its in figures):
            return "every request failed"
        return "no task was scored" if all(its.score is None for its in figures) else "none scored"
    if not comparable:
        return "the candidates share no scored task"
    if run.manifest.options.review and not run.review.finished:
        return "the blind review isn't finished (`pytest-vlm studio`)"
    return None


def _case_for(
    chosen: Contender,
    best: Contender,
    contenders: Sequence[Contender],
    summary: Summary,
    tolerance: float,
) -> str:
    if chosen is not best:
        return (
            f"it scores {chosen.score:.3f}, shown to be within {tolerance:g} of {best.name}'s "
            f"{best.score:.3f}, and is {chosen.advantage(best)}"
        )
    rivals = [its for its in contenders if its is not chosen]
    if not rivals:
        return f"it is the only eligible candidate, and scores {chosen.score:.3f}"
    second = max(rivals, key=lambda its: its.score)
    if second.score == chosen.score:
        edge = chosen.advantage(second)
        tie = f"it ties with {second.name} for the best score, {chosen.score:.3f}"
        return f"{tie}, and is {edge}" if edge else tie
    pair = next(c for c in summary.comparisons if {c.a, c.b} == {chosen.name, second.name})
    lead = "clearly ahead of" if pair.significant else "though the data can't tell it from"
    among = " among the eligible" if len(contenders) < len(summary.candidates) else ""
    return (
        f"it has the best score{among}, {chosen.score:.3f}, "
        f"{lead} {second.name} at {second.score:.3f}"
    )


def _case_against(
    its: Contender,
    chosen: Contender,
    best: Contender,
    contenders: Sequence[Contender],
    tolerance: float,
) -> str:
    if its is best:
        return (
            f"Has the best score, but {chosen.name} is within {tolerance:g} of it "
            f"and {chosen.advantage(best)}."
        )
    if better := next((rival for rival in (chosen, *contenders) if rival.dominates(its)), None):
        edge = better.advantage(its)
        merits = [f"scores {better.score - its.score:.3f} more"] * (better.score > its.score)
        merits += [f"is {edge}"] * bool(edge)
        how = " and ".join(merits) or "scores the same, and is worse in nothing measured"
        return f"Off the frontier: {better.name} {how}."
    if edge := its.advantage(best):
        behind = its.most_behind(best)
        if behind <= tolerance:
            return f"Within {tolerance:g} of the best score, but so is {chosen.name}, for less."
        return (
            f"Is {edge}, but may be up to {behind:.3f} behind {best.name}; "
            f"the tolerance is {tolerance:g}."
        )
    unknown = ", and its cost is unknown" if its.cost == inf > best.cost else ""
    if its.score == best.score:
        return f"Ties with {best.name}, but isn't shown to be cheaper or quicker{unknown}."
    return f"Scores {best.score - its.score:.3f} less than {best.name}{unknown}."

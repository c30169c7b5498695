"""A person's verdicts, and how well the scorer and the judge agree with them."""

from collections import defaultdict
from collections.abc import Sequence

from pytest_vlm.analysis.answers import mean
from pytest_vlm.analysis.judging import ruled_out
from pytest_vlm.analysis.summary import Agreement, ReviewedCandidate, ReviewFigures
from pytest_vlm.core.record import Phase, Record, Slot
from pytest_vlm.records import Run, Verdict


def review_figures(run: Run) -> ReviewFigures | None:
    latest = {
        (
            verdict.task_file,
            verdict.task_id,
            verdict.repetition,
            *sorted(verdict.candidates),
        ): verdict
        for verdict in run.review.verdicts
    }
    verdicts = [verdict for verdict in latest.values() if _records(run, verdict, "measure")]
    if not (verdicts or run.review.finished or run.manifest.options.review):
        return None
    if not run.review.finished:
        return ReviewFigures(finished=False, verdicts=len(verdicts))
    return ReviewFigures(
        finished=True,
        verdicts=len(verdicts),
        candidates=_tally(run, verdicts),
        scorer_agreement=_agreement(run, verdicts, "measure"),
        judge_agreement=_agreement(run, verdicts, "judge"),
    )


def _records(run: Run, verdict: Verdict, phase: Phase) -> list[Record]:
    """One for each of the verdict's candidates, or none at all."""
    slots = [
        Slot(verdict.task_file, verdict.task_id, name, phase, verdict.repetition)
        for name in verdict.candidates
    ]
    return [run.counted[slot] for slot in slots] if all(s in run.counted for s in slots) else []


def _tally(run: Run, verdicts: Sequence[Verdict]) -> dict[str, ReviewedCandidate]:
    tally = {name: ReviewedCandidate() for name in run.manifest.candidates}
    grades: dict[str, list[float]] = defaultdict(list)
    for verdict in verdicts:
        answers = _records(run, verdict, "measure")
        standing = [answer.candidate for answer in answers if not ruled_out(answer)]
        if len(answers) == 1:
            if verdict.grade is not None:
                grades[answers[0].candidate].append(verdict.grade if standing else 0.0)
            continue
        # An answer that is ruled out neither beats nor ties one that isn't.
        winner = verdict.winner if len(standing) == 2 else next(iter(standing), None)
        for name in verdict.candidates:
            tally[name].wins += name == winner
            tally[name].losses += winner not in (name, None)
            tally[name].ties += winner is None
    for name, given in grades.items():
        tally[name].grade, tally[name].graded = mean(given), len(given)
    return tally


def _agreement(run: Run, verdicts: Sequence[Verdict], phase: Phase) -> Agreement | None:
    """A grade agrees with a score less than 0.5 from it; a pick, with scores in the same order."""
    agreed = []
    for verdict in verdicts:
        records = [r for r in _records(run, verdict, phase) if r.status == "ok"]
        scores = {r.candidate: r.score for r in records if r.score is not None}
        if len(scores) < len(verdict.candidates):
            continue
        if len(scores) == 2:
            higher = max(scores, key=scores.__getitem__) if len(set(scores.values())) > 1 else None
            agreed.append(higher == verdict.winner)
        elif verdict.grade is not None:
            agreed.append(abs(scores[verdict.candidates[0]] - verdict.grade) < 0.5)
    return Agreement(rate=sum(agreed) / len(agreed), verdicts=len(agreed)) if agreed else None

"""The judge's grades, which stand apart from the score."""

from pytest_vlm.analysis.answers import Answers, mean, task_means
from pytest_vlm.analysis.cost import total_cost
from pytest_vlm.analysis.figures import JudgeFigures
from pytest_vlm.analysis.intervals import grouped, score_interval
from pytest_vlm.core.record import Record


def ruled_out(answer: Record) -> bool:
    """No judge and no person can give this answer any credit."""
    return answer.status != "ok" or bool(answer.details.get("disqualified"))


def judge_figures(answers: Answers) -> JudgeFigures | None:
    options, tasks = answers.run.manifest.options, answers.run.tasks
    gradings = {(record.key, record.repetition): record for record in answers.phase("judge")}
    if not options.judge and not gradings:
        return None

    def grade(answer: Record) -> float | None:
        grading = gradings.get((answer.key, answer.repetition))
        if grading is None:
            # An answer that failed is never shown to the judge, but stays in the denominator.
            return 0.0 if options.rubric or tasks[answer.key].rubric else None
        return 0.0 if ruled_out(answer) or grading.status != "ok" else grading.score or 0.0

    grades = task_means((answer.key, grade(answer)) for answer in answers.measured)
    attempts = [record for record in answers.attempts if record.phase == "judge"]
    return JudgeFigures(
        score=mean(grades.values()),
        score_ci=score_interval(grouped(grades, tasks)) if grades else None,
        error_rate=mean(
            r.status != "ok" for r in gradings.values() if r.attempt or r.status != "ok"
        ),
        tasks=len(grades),
        cost_usd=total_cost(attempts) if attempts else None,
    )

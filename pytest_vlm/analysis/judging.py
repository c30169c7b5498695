"""The judge's grades, which stand apart from the score."""

from pytest_vlm.analysis.answers import Answers, mean, task_means
from pytest_vlm.analysis.cost import total_cost
from pytest_vlm.analysis.figures import JudgeFigures
from pytest_vlm.analysis.intervals import grouped, score_interval
from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Task
from pytest_vlm.records import Run


def ruled_out(answer: Record) -> bool:
    """No judge and no person can give this answer any credit."""
    return answer.status != "ok" or bool(answer.details.get("disqualified"))


def rubric_of(task: Task, run: Run) -> str | None:
    return task.rubric or run.manifest.options.rubric


def judge_figures(answers: Answers) -> JudgeFigures | None:
    run, tasks = answers.run, answers.run.tasks
    gradings = {(record.key, record.repetition): record for record in answers.phase("judge")}
    if not run.manifest.options.judge and not gradings:
        return None

    given: list[tuple[str, float]] = []
    zeros: list[tuple[str, float]] = []
    ungraded = 0
    for answer in answers.measured:
        grading = gradings.get((answer.key, answer.repetition))
        if not grading and not rubric_of(tasks[answer.key], run):
            continue
        if ruled_out(answer):
            zeros.append((answer.key, 0.0))
        elif grading and grading.status != "ok":
            given.append((answer.key, 0.0))
        elif grading and grading.attempt:  # attempt 0 ruled out an answer that was since mended
            given.append((answer.key, grading.score or 0.0))
        else:
            ungraded += 1
    # Until the judge has begun, the zeros alone would pass for its grade.
    grades = task_means(given + zeros) if given or not ungraded else {}
    attempts = [record for record in answers.attempts if record.phase == "judge"]
    return JudgeFigures(
        score=mean(grades.values()),
        score_ci=score_interval(grouped(grades, tasks)) if grades else None,
        error_rate=mean(
            r.status != "ok" for r in gradings.values() if r.attempt or r.status != "ok"
        ),
        tasks=len(grades),
        cost_usd=total_cost(attempts) if attempts else None,
        ungraded=ungraded,
    )

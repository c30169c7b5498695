"""What damaged media costs a candidate, and what it answers without seeing anything."""

from pytest_vlm.analysis.answers import Answers, task_means
from pytest_vlm.analysis.figures import PerturbationLoss
from pytest_vlm.analysis.intervals import difference_interval, grouped, overall_mean


def perturbation_losses(answers: Answers) -> dict[str, PerturbationLoss]:
    perturbed, tasks = answers.phase("perturbed"), answers.run.tasks
    losses = {}
    for name in sorted({record.perturbation or "" for record in perturbed}):
        records = [r for r in perturbed if r.perturbation == name and r.key in answers.scores]
        scores = task_means((record.key, record.score) for record in records)
        if not scores:
            continue
        drops = grouped({key: answers.scores[key] - scores[key] for key in scores}, tasks)
        losses[name] = PerturbationLoss(
            score=overall_mean([list(scores.values())]),
            clean_score=overall_mean([[answers.scores[key] for key in scores]]),
            loss=overall_mean(drops),
            loss_ci=difference_interval(drops),
            tasks=len(scores),
            errors=sum(record.status != "ok" for record in records),
        )
    return losses


def answered_blank(answers: Answers) -> list[str]:
    blank = (record for record in answers.phase("perturbed") if record.perturbation == "blank")
    scores = task_means((record.key, record.score) for record in blank)
    return [key for key, score in scores.items() if score >= 1]

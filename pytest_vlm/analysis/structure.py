"""Figures of structured extraction. An error is invalid, and misses every field."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from pytest_vlm.analysis.answers import Answers, answer_of, mean
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.core.task import Task
from pytest_vlm.scoring import Scorers, builtin


def valid_share(answers: Answers, check: Literal["json", "schema", "rules"]) -> float | None:
    """Of the items whose task has this check, the share that passed it."""
    flag, tasks = f"{check}_valid", answers.run.tasks

    def applies(task: Task) -> bool:
        scoring = task.scoring
        return scoring.get("type") == "json" and (check == "json" or bool(scoring.get(check)))

    return mean(
        record.details.get(flag) is True
        for record in answers.measured
        if flag in record.details or applies(tasks[record.key])
    )


def field_f1(answers: Answers) -> dict[str, float]:
    """By path, over the leaves of all items together. One that no task expects isn't listed."""
    matched, given, expected = Counter[str](), Counter[str](), Counter[str]()
    for fields in _leaf_counts(answers):
        for path, counts in fields.items():
            for total, leaves in zip((matched, given, expected), counts, strict=True):
                total[path] += leaves
    return {path: 2 * matched[path] / (given[path] + expected[path]) for path in sorted(+expected)}


def _leaf_counts(answers: Answers) -> Iterator[Mapping[str, Sequence[int]]]:
    scorers = None
    for record in answers.measured:
        task = answers.run.tasks[record.key]
        if "fields" in record.details:
            yield record.details["fields"]
        elif task.scoring.get("type") == "json" and task.expected is not None and not record.score:
            scorers = scorers or Scorers(hooks_from(builtin))
            try:
                yield scorers.score(task, Reply("")).details.get("fields", {})
            except Failure:  # settings that only a user's own json scorer knows
                continue


def consistency(answers: Answers) -> float | None:
    """Of the tasks asked more than once, the share that got the same answer every time."""
    if all(record.repetition == 1 for record in answers.measured):
        return None
    given: dict[str, list[str | None]] = defaultdict(list)
    for record in answers.measured:
        if record.repetition == 1 or not record.cached:  # a copy agrees with itself
            given[record.key].append(answer_of(record))
    return mean(
        len(set(repeats)) == 1 and None not in repeats
        for repeats in given.values()
        if len(repeats) > 1
    )

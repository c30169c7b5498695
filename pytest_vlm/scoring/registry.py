"""Every scorer by name, and the steps that all of them share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from pytest_vlm.core.errors import Failure, TaskError, UsageError, suggest
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.core.record import Outcome, Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.answers import strip_reasoning
from pytest_vlm.scoring.base import Scorer
from pytest_vlm.scoring.text import abridged, normalise

_OUTCOMES = get_args(Outcome)
TYPE_BY_SETTING = {
    **dict.fromkeys(["schema", "rules", "unordered"], "json"),
    **dict.fromkeys(["abs_tol", "rel_tol", "decimal", "strict"], "numeric"),
    **dict.fromkeys(["iou", "scale"], "box"),
    "pattern": "regex",
    "groups": "attributes",
    "focus": "description",
}
_TRUNCATED = "The token limit cut the response off: raise --vlm-max-tokens."


class Scorers:
    def __init__(self, hooks: Hooks) -> None:
        from pytest_vlm.scoring.builtin import SHIPPED

        # The hook gives the latest plugin's first. The shipped ones lose wherever they stand.
        found = sorted(hooks.pytest_vlm_scorers(), key=lambda each: each is SHIPPED)
        self._by_type = {
            name: _as_scorer(name, scorer)
            for each in reversed(found)
            for name, scorer in each.items()
        }

    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        """The task with its scoring type set, its settings checked and its schema inline."""
        if not task.scoring and task.expected is None and not task.options:
            return task
        if len(task.options) > len(ascii_uppercase):
            raise TaskError("there are more `options` than letters: give at most 26")
        if "type" not in task.scoring:
            task = replace(task, scoring={"type": _inferred_type(task), **task.scoring})
        return self._scorer(task).prepare(task, folders)

    def question(self, task: Task) -> str:
        """The prompt with the task's options or schema."""
        question = self._scorer(task).question(task) if task.scoring else task.prompt
        if not task.options:
            return question
        lines = [question, *map("{}. {}".format, ascii_uppercase, task.options)]
        if task.scoring.get("type") == "choice":
            lines.append("Answer with the letter of the right option.")
        return "\n".join(lines)

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str | None:
        """A response that ought to score 1. A box on a scale has one only given the `frame`."""
        return self._scorer(task).ideal_response(task, frame) if task.scoring else None

    def score(self, task: Task, reply: Reply) -> Score:
        refused = reply.finish_reason in ("refusal", "content_filter")
        if not task.scoring:
            return Score(None, "refused" if refused else "unscored")
        try:
            score = self._verdict(task, reply, refused)
        except Exception as error:
            cause = str(error) if isinstance(error, Failure | TaskError) else repr(error)
            message = f"the {task.scoring.get('type')} scorer failed: {cause}"
            raise Failure("scoring_error", message) from error
        if reply.finish_reason == "length" and score.outcome not in ("correct", "unscored"):
            return Score(score.value, "truncated", {**score.details, "hint": _TRUNCATED})
        return score

    def _verdict(self, task: Task, reply: Reply, refused: bool) -> Score:
        scorer = self._scorer(task)
        if refused:
            reason = "The server refused to answer."
            return Score(0.0, "refused", {**scorer.unanswered(task), "reason": reason})
        text = strip_reasoning(reply.text).encode(errors="replace").decode()  # no half characters
        if not text:
            reasoned = reply.text.strip() or reply.reasoning
            reason = "There is reasoning but no answer." if reasoned else "The response is empty."
            return Score(0.0, "unparsed", {**scorer.unanswered(task), "reason": reason})
        return _completed(scorer.score(task, replace(reply, text=text)), text)

    def _scorer(self, task: Task) -> Scorer:
        name = str(task.scoring["type"])
        if name not in self._by_type:
            raise TaskError(f"unknown scoring type {name!r}: {suggest(name, self._by_type)}")
        return self._by_type[name]


class _Function(Scorer):
    """A plain function. It finds its settings, unchecked, in `task.scoring`."""

    def __init__(self, function: Callable[[Task, Reply], Score | float]) -> None:
        self.function = function

    def score(self, task: Task, reply: Reply) -> Score | float:
        return self.function(task, reply)


def _as_scorer(name: str, scorer: Any) -> Scorer:
    if isinstance(scorer, type) and issubclass(scorer, Scorer):
        scorer = scorer()
    if isinstance(scorer, Scorer):
        return scorer
    if callable(scorer):
        return _Function(scorer)
    raise UsageError(
        f"pytest_vlm_scorers gave {scorer!r} for {name!r}: give a function or a Scorer"
    )


def _inferred_type(task: Task) -> str:
    expected = task.expected
    if task.options:
        return "choice"
    for setting in task.scoring:
        if setting in TYPE_BY_SETTING:
            return TYPE_BY_SETTING[setting]
    if isinstance(expected, int | float) and not isinstance(expected, bool):
        return "numeric"
    rows = expected if isinstance(expected, list | tuple) else [expected]
    return "json" if any(isinstance(row, dict) for row in rows) else "exact"


def _completed(result: Score | float, text: str) -> Score:
    """What a scorer returned, checked, with an outcome, and with details fit for a record."""
    score = result if isinstance(result, Score) else Score(result)
    details = msgspec.to_builtins(score.details, str_keys=True, enc_hook=str)
    if score.value is None and score is result:
        return Score(None, "unscored", details)
    number: Any = score.value
    if not hasattr(number, "__float__") or not 0 <= (value := float(number)) <= 1:
        raise Failure("scoring_error", f"it gave {score.value!r}, not a number from 0 to 1")
    if score.outcome is not None and score.outcome not in _OUTCOMES:
        raise Failure("scoring_error", f"its outcome is unknown: {suggest('', _OUTCOMES)}")
    outcome = "correct" if value == 1 else score.outcome or ("partial" if value else "wrong")
    if "answer" not in details and outcome != "unparsed":
        details["answer"] = normalise(text)
    if isinstance(details.get("answer"), str):
        details["answer"] = abridged(details["answer"])
    return Score(value, outcome, details)

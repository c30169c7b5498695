import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from pytest_vlm.core.errors import Failure, TaskError, UsageError
from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring import Scorer, Scorers, builtin


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ({}, None),
        ({"expected": 0}, "numeric"),
        ({"expected": False}, "exact"),
        ({"expected": "7"}, "exact"),
        ({"expected": {}}, "json"),
        ({"expected": [{"a": 1}]}, "json"),
        ({"expected": 2, "options": [1, 2]}, "choice"),
        ({"expected": 2, "scoring": {"abs_tol": 1}}, "numeric"),
        ({"scoring": {"pattern": "a"}}, "regex"),
    ],
)
def test_the_type_follows_the_task(make_task, line, kind):
    assert make_task(line).scoring.get("type") == kind


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"scoring": "numerc"}, "unknown scoring type 'numerc': did you mean 'numeric'"),
        ({"expected": 1, "scoring": {"abstol": 1}}, "setting 'abstol': did you mean 'abs_tol'"),
        ({"scoring": {"groups": [[]]}}, r"`groups\[0\]` must not be empty"),
        ({"expected": "a", "scoring": {"type": "exact", "case": 1}}, "unknown exact setting"),
        ({"expected": 1, "scoring": {"abs_tol": "1"}}, "`abs_tol` must be a number, not a text"),
        ({"expected": 1, "scoring": {"abs_tol": -1}}, "`abs_tol` must be a number >= 0"),
        ({"expected": 1, "scoring": {"decimal": ";"}}, '`decimal` must be "." or ","'),
        ({"expected": "many", "scoring": "numeric"}, "give a number"),
        ({"expected": ""}, "empty text"),
        ({"expected": []}, "needs `expected`"),
        ({"scoring": "keywords"}, "needs `expected`"),
        ({"scoring": "attributes"}, "`groups` is missing"),
        ({"scoring": {"groups": ["red"]}}, "must be a list"),
        ({"scoring": {"pattern": "(a"}}, "not valid"),
        ({"scoring": {"pattern": "\bword"}}, "backspace"),
        ({"scoring": {"pattern": "a{999999999}"}}, "repeats too often"),
        ({"options": ["a", "b"]}, "A to B"),
        ({"expected": "C", "options": ["x", "y"]}, "A to B"),
        ({"expected": "A", "options": ["x"]}, "two or more"),
        ({"expected": "A", "options": list(range(27))}, "at most 26"),
        ({"expected": [5, 5, 1, 1], "scoring": "box"}, "top left corner"),
        ({"expected": '{"a": 1}', "scoring": "json"}, "inside a text"),
    ],
)
def test_bad_scoring_is_refused_with_the_remedy(make_task, line, message):
    with pytest.raises(TaskError, match=message):
        make_task(line)


@pytest.mark.parametrize(
    ("line", "text", "finish", "verdict"),
    [
        ({"expected": "a"}, "a", "refusal", (0, "refused")),
        ({}, "", "content_filter", (None, "refused")),
        ({}, "a", "length", (None, "unscored")),
        ({"expected": "a"}, "a", "length", (1, "correct")),
        ({"expected": "a"}, "a or", "length", (0, "truncated")),
        ({"expected": "a"}, "<think>a", "length", (0, "truncated")),
        ({"expected": ["a", "b"], "scoring": "keywords"}, "a", "length", (0.5, "truncated")),
        ({"scoring": {"pattern": ".*"}}, "", "stop", (0, "unparsed")),
    ],
)
def test_the_order_of_outcomes(score, line, text, finish, verdict):
    result = score(line, text, finish_reason=finish)
    assert (result.value, result.outcome) == verdict
    assert ("--vlm-max-tokens" in result.details.get("hint", "")) == (verdict[1] == "truncated")


def plugin(**scorers):
    module = ModuleType("mine")
    module.pytest_vlm_scorers = lambda: scorers
    return module


def mine(scorer, text="<think>hm</think> Abc"):
    scorers = Scorers(hooks_from(builtin, plugin(mine=scorer)))
    task = Task(id="t", prompt="?", scoring={"type": "mine", "length": 6})
    return scorers.score(scorers.prepare(task, []), Reply(text))


def test_a_plain_function_is_a_scorer():
    result = mine(lambda task, reply: len(reply.text) / task.scoring["length"])
    assert result == Score(0.5, "partial", {"answer": "abc"})
    assert mine(lambda task, reply: True).outcome == "correct"
    assert mine(lambda task, reply: Score(0, "unparsed", {"p": Path("a")})).details == {"p": "a"}


@pytest.mark.parametrize("result", [1.5, -1, float("nan"), "1", None, Score(0, "bad")])
def test_a_result_that_is_no_score_is_a_scoring_error(result):
    with pytest.raises(Failure, match="the mine scorer failed") as raised:
        mine(lambda task, reply: result)
    assert raised.value.kind == "scoring_error"


def test_an_exception_is_a_scoring_error():
    with pytest.raises(Failure, match="ZeroDivisionError"):
        mine(lambda task, reply: 1 / 0)
    with pytest.raises(UsageError, match="give a function"):
        mine("exact")


def test_a_users_scorer_wins_even_if_registered_first():
    class Lenient(Scorer):
        def score(self, task, reply):
            return 1.0

    scorers = Scorers(hooks_from(plugin(exact=Lenient()), builtin))
    task = scorers.prepare(Task(id="t", prompt="?", expected="a"), [])
    assert scorers.score(task, Reply("b")).value == 1


def test_loading_the_scorers_imports_nothing_heavy():
    code = "import sys, pytest_vlm.tasks, pytest_vlm.scoring.builtin; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"jsonschema", "regex", "rapidfuzz", "numpy", "scipy"} & set(run.stdout.split())

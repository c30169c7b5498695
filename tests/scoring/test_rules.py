import json

import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.structured.logic import Evaluation, check_logic
from pytest_vlm.scoring.structured.values import exact, identity

A, B = {"var": "a"}, {"var": "b"}
SUM = {"reduce": [A, {"+": [{"var": "accumulator"}, {"var": "current.n"}]}, 0]}


def ruled(logic, critical=True):
    return {"scoring": {"rules": [{"id": "r", "logic": logic, "critical": critical}]}}


def test_the_public_compatibility_suite(shared_data):
    suite = json.loads((shared_data / "jsonlogic/compatible.json").read_text(encoding="utf-8"))
    cases = [case for case in suite if isinstance(case, dict)]
    assert len(cases) == 278
    for case in cases:
        check_logic(case["rule"])
        result = Evaluation().value(exact(case["rule"]), exact(case.get("data")))
        assert identity(result) == identity(exact(case["result"])), case


@pytest.mark.parametrize(
    ("logic", "answer", "why"),
    [
        ({"==": [SUM, B]}, {"a": [{"n": 0.1}] * 3, "b": 0.3}, None),
        ({"==": [{"+": {"map": [A, {"var": "n"}]}}, B]}, {"a": [{"n": 0.1}] * 3, "b": 0.3}, None),
        ({"===": [{"*": [{"/": [A, 3]}, 3]}, A]}, {"a": 10}, None),
        ({"==": [{"%": [A, 0.01]}, 0]}, {"a": 8.37}, None),
        ({"<=": [{"-": [A, B]}, 0.01]}, {"a": 8.38, "b": 8.37}, None),
        ({"<": [A, B]}, {"a": "2026-01-31", "b": "2026-02-01"}, None),
        ({"==": [{"var": "a.length"}, 2]}, {"a": [1, 1]}, None),
        ({"==": [{"var": ["a", 0]}, 0]}, {}, None),
        ({"==": [A, None]}, {"a": None}, None),
        ({"or": [{"missing": "a"}, {">": [A, 0]}]}, {}, None),
        ({"==": [A, None]}, {}, "reads 'a', which is absent"),
        ({"!": A}, {}, "absent"),
        ({"==": [SUM, 1]}, {"a": [{"n": 1}, {}]}, "reads 'current.n'"),
        ({"!": {"var": "a.__class__"}}, {"a": 1}, "absent"),
        ({"in": [A, [1, 2]]}, {"a": True}, "it is false"),
        ({"/": [1, A]}, {"a": 0}, "divides by zero"),
        ({"!": {"<": [A, 1]}}, {"a": "n/a"}, "needs a number"),
        ({"none": [A, True]}, {"a": "text"}, "needs a list"),
        ({"*": A}, {"a": [1e300] * 50}, "grow too long"),
        ({"reduce": [A, {"cat": [{"var": "accumulator"}] * 2}, "x"]}, {"a": [0] * 99}, "steps"),
    ],
)
def test_rules(score, logic, answer, why):
    result = score(ruled(logic), json.dumps(answer))
    assert (result.value, result.details["rules_valid"]) == (int(not why), not why)
    assert (why or "") in result.details.get("reason", "")


def test_a_rule_that_is_not_critical_is_counted_but_costs_nothing(score):
    result = score(ruled({">": [A, 0]}, critical=False), '{"a": 0}')
    assert (result.value, result.details["rules_valid"]) == (1, False)
    assert result.details["broken_rules"] == [
        {"id": "r", "critical": False, "reason": "it is false"}
    ]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            [{"id": "r", "logic": {"if": [False, {"log": 1}]}}],
            "rule 'r': the operator 'log' is not",
        ),
        ([{"id": "r", "logic": {"method": [A, "upper"]}}], "'method' is not allowed"),
        ([{"id": "r", "logic": {"==": [A]}}], "at least 2"),
        ([{"id": "r", "logic": {"!": A, "var": "b"}}], "share one object"),
        ([{"id": "r", "logic": "a < b"}], "write JSONLogic"),
        ([{"id": "r", "logic": A, "critcal": True}], "did you mean 'critical'"),
        ([{"logic": A}], "rule 1: the field `id` is missing"),
        ([{"id": "r", "logic": A}] * 2, "another rule has this `id`"),
    ],
)
def test_bad_rules_are_refused_at_load(make_task, rules, message):
    with pytest.raises(TaskError, match=message):
        make_task({"scoring": {"rules": rules}})

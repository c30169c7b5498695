"""A task's rules across fields, such as "the items add up to the total"."""

from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.settings import convert
from pytest_vlm.scoring.structured.logic import Evaluation, check_logic
from pytest_vlm.scoring.structured.operators import Undefined, truthy
from pytest_vlm.scoring.structured.values import exact
from pytest_vlm.scoring.text import quoted


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    logic: Any
    critical: bool = False
    description: str = ""


def checked_rules(rules: list[dict[str, Any]]) -> tuple[Rule, ...]:
    return _checked(msgspec.json.encode(rules))


def broken_rules(rules: list[dict[str, Any]], value: Any) -> list[dict[str, Any]]:
    data = exact(value)
    return [
        {"id": rule.id, "critical": rule.critical, "reason": reason}
        for rule in checked_rules(rules)
        if (reason := _why_broken(rule, data))
    ]


@lru_cache(maxsize=1024)
def _checked(encoded: bytes) -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    problems: list[str] = []
    for place, fields in enumerate(msgspec.json.decode(encoded), start=1):
        try:
            rule = convert(fields, Rule, "field")
            if rule.id in rules:
                raise TaskError("another rule has this `id`: give each its own")
            if isinstance(rule.logic, str):
                raise TaskError('`logic` is a text: write JSONLogic, as {">": [{"var": "a"}, 0]}')
            check_logic(rule.logic)
            rules[rule.id] = replace(rule, logic=exact(rule.logic))
        except TaskError as error:
            problems += (f"rule {fields.get('id', place)!r}: {each}" for each in error.problems)
    if problems:
        raise TaskError(*problems)
    return tuple(rules.values())


def _why_broken(rule: Rule, data: Any) -> str | None:
    evaluation = Evaluation()
    try:
        reason = None if truthy(evaluation.value(rule.logic, data)) else "it is false"
    except Undefined as error:
        reason = str(error)
    return (
        f"it reads {quoted(evaluation.absent[0])}, which is absent" if evaluation.absent else reason
    )

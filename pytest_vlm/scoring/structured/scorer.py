"""The json scorer: validity, then the schema and rules, then F1 over the fields."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import Scorer, unparsed
from pytest_vlm.scoring.settings import Settings, settings_of
from pytest_vlm.scoring.structured.comparison import ABSENT, Comparison
from pytest_vlm.scoring.structured.extract import NoValue, extract
from pytest_vlm.scoring.structured.rules import broken_rules, checked_rules
from pytest_vlm.scoring.structured.schema_file import read_schema
from pytest_vlm.scoring.structured.values import plain
from pytest_vlm.scoring.text import normalise


class JsonSettings(Settings, frozen=True):
    schema: str | dict[str, Any] | None = None
    rules: list[dict[str, Any]] = msgspec.field(default_factory=list)
    unordered: tuple[str, ...] = ()


class Json(Scorer):
    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        settings = settings_of(task, JsonSettings)
        if isinstance(task.expected, str) and task.expected.lstrip().startswith(("{", "[")):
            raise TaskError("`expected` is JSON inside a text: write it without the outer quotes")
        checked_rules(settings.rules)
        if settings.schema is None:
            return task
        from pytest_vlm.scoring.structured.schema import check_schema

        if isinstance(settings.schema, str):
            schema = read_schema(settings.schema, folders)
            task = replace(task, scoring={**task.scoring, "schema": schema})
        check_schema(task.scoring["schema"])
        return task

    def question(self, task: Task) -> str:
        if not task.scoring.get("schema"):
            return task.prompt
        schema = _encoded(task.scoring["schema"])
        return f"{task.prompt}\nAnswer with JSON that follows this JSON Schema:\n{schema}"

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str | None:
        return None if task.expected is None else _encoded(task.expected)

    def unanswered(self, task: Task) -> dict[str, Any]:
        details: dict[str, Any] = {"json_valid": False, "disqualified": True}
        if task.scoring.get("schema") is not None:
            details["schema_valid"] = False
        if task.scoring.get("rules"):
            details["rules_valid"] = False
        if task.expected is not None:
            details["fields"] = Comparison(task.expected, ABSENT).fields
        return details

    def score(self, task: Task, reply: Reply) -> Score:
        settings = settings_of(task, JsonSettings)
        try:
            value = extract(reply.text)
        except NoValue as error:
            return unparsed(str(error), **self.unanswered(task))
        details: dict[str, Any] = {"answer": _encoded(plain(value, normalise)), "json_valid": True}
        score = 1.0 if task.expected is None else _compare(task.expected, value, settings, details)
        # Each check's reason replaces the one before it, which is less grave.
        broke_rule = bool(settings.rules) and _apply_rules(settings.rules, value, details)
        schema = settings.schema
        broke_schema = isinstance(schema, dict) and _apply_schema(schema, value, details)
        details["disqualified"] = broke_rule or broke_schema
        return Score(0.0 if details["disqualified"] else score, details=details)


def _compare(expected: Any, value: Any, settings: JsonSettings, details: dict[str, Any]) -> float:
    result = Comparison(expected, value, settings.unordered)
    details.update(fields=result.fields, diff=result.diff, f1=result.f1)
    if result.diff:
        details["reason"] = (
            f"The answer matches {result.matched} of {result.expected} expected values, "
            f"and gives {result.answered}."
        )
    if result.reordered:
        details["hint"] = (
            f'If order does not matter, set `"unordered": ["{result.reordered[0]}"]` in `scoring`.'
        )
    return result.f1


def _apply_rules(rules: list[dict[str, Any]], value: Any, details: dict[str, Any]) -> bool:
    broken = broken_rules(rules, value)
    details["rules_valid"] = not broken
    if broken:
        details["broken_rules"] = broken
    critical = next((rule for rule in broken if rule["critical"]), None)
    if critical:
        details["reason"] = f"The critical rule {critical['id']!r} fails: {critical['reason']}."
    return critical is not None


def _apply_schema(schema: dict[str, Any], value: Any, details: dict[str, Any]) -> bool:
    from pytest_vlm.scoring.structured.schema import violations

    errors = violations(schema, value)
    details["schema_valid"] = not errors
    if errors:
        details["schema_errors"] = errors
        details["reason"] = f"The answer breaks the schema at {errors[0]}."
    return bool(errors)


def _encoded(value: Any) -> str:
    return msgspec.json.encode(value).decode()

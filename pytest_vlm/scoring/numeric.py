"""numeric: the one number in the answer is near enough."""

import re
from collections.abc import Sequence
from decimal import Context, Decimal
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.answers import declared_number
from pytest_vlm.scoring.base import Scorer, unparsed
from pytest_vlm.scoring.numerals import SCALES, Reading, in_digits, in_words
from pytest_vlm.scoring.settings import Settings, settings_of
from pytest_vlm.scoring.text import first_distinct, quoted

Tolerance = Annotated[float, Meta(ge=0, le=1e308)]
_EXACT = Context(prec=2000, traps=[])
_ASK = "Ask for one number alone, or for a last line `Answer: N`."


class NumericSettings(Settings, frozen=True):
    abs_tol: Tolerance = 0
    rel_tol: Tolerance = 0
    decimal: Literal[".", ","] = "."
    strict: bool = False


class Numeric(Scorer):
    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        _targets(task, settings_of(task, NumericSettings))
        return task

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str:
        settings = settings_of(task, NumericSettings)
        return _written(_targets(task, settings)[0]).replace(".", settings.decimal)

    def score(self, task: Task, reply: Reply) -> Score:
        settings = settings_of(task, NumericSettings)
        targets = _targets(task, settings)

        def right(number: Reading) -> bool:
            return isinstance(number, Decimal) and any(_near(number, t, settings) for t in targets)

        if settings.strict:
            text = reply.text
            found = list(in_digits(text, settings.decimal))
            if len(found) > 1 and any(map(right, set(found))):
                reason = "The expected number is in the response, but `strict` allows no other."
                return Score(0.0, "misformatted", {"reason": reason, "hint": _ASK})
        else:
            text = declared_number(reply.text)
            found = first_distinct(in_digits(text, settings.decimal))
            found = found or first_distinct(in_words(text))
        if len(found) != 1 or isinstance(number := found[0], str):
            return _no_single(found, settings)

        details = {"answer": _written(number)}
        if right(number):
            return Score(1.0, details=details)
        details["reason"] = f"The answer is {details['answer']}, not {_written(targets[0])}."
        for word, scale in SCALES.items():
            if word in text.lower() and right(_EXACT.multiply(number, scale)):
                details["hint"] = f"'{word}' is read as a unit: ask for the number in full."
        if "%" in text and right(_EXACT.divide(number, 100)):
            details["hint"] = "12% is read as 12: give `expected` in per cent."
        return Score(0.0, details=details)


def _targets(task: Task, settings: NumericSettings) -> list[Decimal]:
    values = task.expected if isinstance(task.expected, list | tuple) else [task.expected]
    targets: list[Decimal] = []
    for value in values:
        found: list[Reading] = []
        if isinstance(value, str):
            found = list(in_digits(value, settings.decimal))
        elif isinstance(value, int | float) and not isinstance(value, bool):
            found = [Decimal(str(value))]
        if len(found) == 1 and isinstance(found[0], Decimal) and found[0].is_finite():
            targets.append(found[0])
    if not targets or len(targets) < len(values):
        raise TaskError("the numeric scorer needs `expected`: give a number, such as 8.37")
    return targets


def _near(number: Decimal, target: Decimal, settings: NumericSettings) -> bool:
    if number == target:
        return True
    relative = _EXACT.multiply(Decimal(str(settings.rel_tol)), target.copy_abs())
    margin = max(Decimal(str(settings.abs_tol)), relative)
    return _EXACT.subtract(target, margin) <= number <= _EXACT.add(target, margin)


def _written(number: Reading) -> str:
    if isinstance(number, str):
        return quoted(number)
    number = _EXACT.normalize(number) if number else Decimal(0)
    return f"{number:f}" if abs(number.adjusted()) < 30 else f"{number:e}"


def _no_single(found: list[Reading], settings: NumericSettings) -> Score:
    if not found:
        where = " in digits" if settings.strict else ""
        return unparsed(f"The answer holds no number{where}.", hint=_ASK)
    if len(found) > 1:
        both = " and ".join(map(_written, found[:2]))
        return unparsed(f"The answer holds more than one number: {both}.", hint=_ASK)
    hint = _ASK
    if re.fullmatch(r"[\d. ]+,\d+", str(found[0])) and settings.decimal == ".":
        hint = 'If the comma is a decimal mark, set `"decimal": ","` in `scoring`.'
    return unparsed(f"{_written(found[0])} is not one number.", hint=hint)

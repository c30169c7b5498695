"""Checking and evaluating JSONLogic.

The libraries for it compute in binary floats, and can't tell an absent field from a null one.
"""

from collections.abc import Iterator
from typing import Any

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.structured.operators import MANY, OPERATORS, Undefined, number, text, truthy

_OVER_LISTS = ("map", "filter", "all", "none", "some")
ARITY = {
    **{name: (fewest, most) for name, (_, fewest, most) in OPERATORS.items()},
    **dict.fromkeys(_OVER_LISTS, (2, 2)),
    **dict.fromkeys(["if", "missing"], (0, MANY)),
    **dict.fromkeys(["and", "or"], (1, MANY)),
    "?:": (3, 3),
    "var": (0, 2),
    "missing_some": (2, 2),
    "reduce": (2, 3),
}
MAX_STEPS = 1_000_000
_ABSENT = object()


def check_logic(logic: Any) -> None:
    """Raises TaskError for an operator that isn't allowed, or is given the wrong count."""
    if isinstance(logic, list):
        for part in logic:
            check_logic(part)
    elif isinstance(logic, dict) and logic:
        if len(logic) > 1:
            raise TaskError(f"{', '.join(map(repr, logic))} share one object: join them with 'and'")
        name, arguments = _call(logic)
        if name not in ARITY:
            raise TaskError(f"the operator {name!r} is not allowed: use {' '.join(ARITY)}")
        fewest, most = ARITY[name]
        if not fewest <= len(arguments) <= most:
            bound = f"at least {fewest}" if len(arguments) < fewest else f"at most {most}"
            raise TaskError(f"{name!r} has {len(arguments)} arguments: give it {bound}")
        check_logic(arguments)


class Evaluation:
    """One run of checked logic, on data whose numbers are exact. It may raise Undefined."""

    def __init__(self) -> None:
        self.absent: list[str] = []
        """The fields that were read with no default, and weren't there."""
        self._steps = 0

    def value(self, logic: Any, data: Any) -> Any:
        self._spend(1)
        if isinstance(logic, list):
            return [self.value(part, data) for part in logic]
        if not isinstance(logic, dict) or not logic:
            return logic
        name, arguments = _call(logic)
        if name in ("if", "?:"):
            return self._branch(arguments, data)
        if name in ("and", "or"):
            for argument in arguments:
                if truthy(result := self.value(argument, data)) == (name == "or"):
                    break
            return result
        if name == "reduce" or name in _OVER_LISTS:
            return self._over_list(name, arguments, data)
        values = [self.value(argument, data) for argument in arguments]
        if name == "var":
            return self._variable(data, *values)
        if name in ("missing", "missing_some"):
            return _missing(name, values, data)
        self._spend(sum(len(each) for each in values if isinstance(each, list | str)) // 8)
        try:
            return OPERATORS[name][0](*values)
        except ZeroDivisionError:
            raise Undefined("it divides by zero") from None
        except (OverflowError, ValueError, RecursionError):
            raise Undefined("its values grow too large") from None

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise Undefined(f"it takes over {MAX_STEPS:,} steps")

    def _branch(self, arguments: list[Any], data: Any) -> Any:
        for condition, then in zip(arguments[::2], arguments[1::2], strict=False):
            if truthy(self.value(condition, data)):
                return self.value(then, data)
        return self.value(arguments[-1], data) if len(arguments) % 2 else None

    def _over_list(self, name: str, arguments: list[Any], data: Any) -> Any:
        items, logic = self.value(arguments[0], data), arguments[1]
        if items is not None and not isinstance(items, list):
            raise Undefined(f"its {name!r} needs a list")
        items = items or []
        if name == "reduce":
            result = self.value(arguments[2], data) if len(arguments) > 2 else None
            for item in items:
                result = self.value(logic, {"current": item, "accumulator": result})
            return result
        results: Iterator[Any] = (self.value(logic, item) for item in items)
        if name == "map":
            return list(results)
        if name == "filter":
            return [item for item, keep in zip(items, results, strict=True) if truthy(keep)]
        if name == "all":
            return bool(items) and all(map(truthy, results))
        return any(map(truthy, results)) == (name == "some")

    def _variable(self, data: Any, path: Any = None, default: Any = _ABSENT) -> Any:
        found = _look_up(data, path)
        if found is _ABSENT and default is _ABSENT:
            self.absent.append(text(path))
            return None
        return default if found is _ABSENT else found


def _call(logic: dict[str, Any]) -> tuple[str, list[Any]]:
    [(name, arguments)] = logic.items()
    return name, arguments if isinstance(arguments, list) else [arguments]


def _look_up(data: Any, path: Any) -> Any:
    for step in text(path).split(".") if path not in (None, "") else ():
        if isinstance(data, dict) and step in data:
            data = data[step]
        elif isinstance(data, list | str) and step == "length":
            data = len(data)
        elif isinstance(data, list) and step.isdecimal() and int(step[:12]) < len(data):
            data = data[int(step[:12])]
        else:
            return _ABSENT
    return data


def _missing(name: str, values: list[Any], data: Any) -> list[Any]:
    enough = number(values.pop(0)) if name == "missing_some" else None
    paths = values[0] if values and isinstance(values[0], list) else values
    missing = [path for path in paths if _look_up(data, path) in (_ABSENT, None, "")]
    return [] if enough is not None and len(paths) - len(missing) >= enough else missing

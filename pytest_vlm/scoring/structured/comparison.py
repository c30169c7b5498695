"""The answer's leaves against the expected ones: counts by field, and a diff."""

from collections.abc import Collection, Hashable, Iterator
from typing import Any

import msgspec

from pytest_vlm.scoring.structured.pairing import best_pairs
from pytest_vlm.scoring.structured.values import identity
from pytest_vlm.scoring.text import abridged, normalise

ABSENT = object()
MAX_DIFF = 100
MAX_EXTRA_FIELDS = 200
_MATCHED, _ANSWERED, _EXPECTED = range(3)


class Comparison:
    """A `path` is one place, `items[2].amount`; a `field` is all like it, `items[*].amount`."""

    def __init__(self, expected: Any, got: Any, unordered: Collection[str] = ()) -> None:
        self.fields: dict[str, list[int]] = {}
        self.diff: list[dict[str, Any]] = []
        self.reordered: list[str] = []
        """The lists that were compared in order, and differ in nothing else."""
        self._unordered = {(_list_name(name), name.endswith("]")) for name in unordered}
        self._spare_fields = MAX_EXTRA_FIELDS
        self._compare(expected, got, "", "")
        self.matched, self.answered, self.expected = map(
            sum, zip(*self.fields.values(), strict=True)
        )

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.answered + self.expected)

    def _compare(self, expected: Any, got: Any, path: str, field: str) -> None:
        if isinstance(expected, dict) and isinstance(got, dict) and (expected or got):
            for name in expected | got:
                pair = expected.get(name, ABSENT), got.get(name, ABSENT)
                self._compare(*pair, _member(path, name), _member(field, name))
        elif isinstance(expected, list) and isinstance(got, list) and (expected or got):
            self._compare_lists(expected, got, path, field)
        else:
            self._count(expected, field, _EXPECTED)
            self._count(got, field, _ANSWERED)
            if _equal_leaves(expected, got):
                self._count(expected, field, _MATCHED)
            elif len(self.diff) < MAX_DIFF:
                kind = "missing" if got is ABSENT else "extra" if expected is ABSENT else "wrong"
                shown = {"expected": _shown(expected), "got": _shown(got)}
                self.diff.append({"path": abridged(path or "$"), "kind": kind, **shown})

    def _compare_lists(self, expected: list[Any], got: list[Any], path: str, field: str) -> None:
        each = f"{field}[*]"
        if self._any_order(expected, field):
            pairs = best_pairs(expected, got, _key, lambda item: self._leaves(item, each, ""))
        else:
            pairs = {place: place for place in range(min(len(expected), len(got)))}
            if len(expected) == len(got) and expected != got:
                keys = list(map(_key, expected)), list(map(_key, got))
                if keys[0] != keys[1] and set(keys[0]) == set(keys[1]):
                    self.reordered.append(field or "$")
        for place, item in enumerate(expected):
            partner = got[pairs[place]] if place in pairs else ABSENT
            self._compare(item, partner, f"{path}[{place}]", each)
        taken = set(pairs.values())
        for place, item in enumerate(got):
            if place not in taken:
                self._compare(ABSENT, item, f"{path}[{place}]", each)

    def _any_order(self, items: list[Any], field: str) -> bool:
        if all(isinstance(item, dict) for item in items):
            return True
        # `rows` frees the order of the rows, and `rows[*]` the order within each.
        name, within = _list_name(field), field.endswith("]")
        flat = not within and not any(isinstance(item, list) for item in items)
        return any(
            given in (name, name.rpartition(".")[2]) and (starred == within or flat)
            for given, starred in self._unordered
        )

    def _leaves(self, value: Any, field: str, within: str) -> Iterator[Hashable]:
        """Each leaf, with as much of its place as a match has to share."""
        if isinstance(value, dict) and value:
            for name, each in value.items():
                yield from self._leaves(each, _member(field, name), _member(within, name))
        elif isinstance(value, list) and value:
            any_order = self._any_order(value, field)
            for place, each in enumerate(value):
                step = "*" if any_order else place
                yield from self._leaves(each, f"{field}[*]", f"{within}[{step}]")
        else:
            yield within, _key(value)

    def _count(self, value: Any, field: str, column: int) -> None:
        if isinstance(value, dict) and value:
            for name, each in value.items():
                self._count(each, _member(field, name), column)
        elif isinstance(value, list) and value:
            for each in value:
                self._count(each, f"{field}[*]", column)
        elif value is not ABSENT:
            field = abridged(field) or "$"
            if column == _ANSWERED and field not in self.fields:
                self._spare_fields -= 1  # an answer can invent names without end
                field = field if self._spare_fields >= 0 else "(other)"
            self.fields.setdefault(field, [0, 0, 0])[column] += 1


def _member(path: str, name: str) -> str:
    return f"{abridged(path)}.{name}" if path else name


def _list_name(field: str) -> str:
    """`items[*].tags`, `$.items[].tags` and `items.tags` name the same lists."""
    return field.removeprefix("$").replace("[*]", "").replace("[]", "").strip(".")


def _key(value: Any) -> Hashable:
    return identity(value, normalise)


def _equal_leaves(expected: Any, got: Any) -> bool:
    if isinstance(expected, str) and isinstance(got, str):
        return expected == got or normalise(expected) == normalise(got)
    return bool(isinstance(expected, bool) == isinstance(got, bool) and expected == got)


def _shown(value: Any) -> Any:
    if value is ABSENT:
        return None
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return value if len(text) <= 200 else abridged(text)

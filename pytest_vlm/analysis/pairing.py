"""Which of today's tasks is which of an earlier run's."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from pytest_vlm.analysis.baseline import question_digest, subject_digest
from pytest_vlm.records import Run

Item = TypeVar("Item")


class Fingerprint(NamedTuple):
    subject: str
    question: str


def fingerprints(run: Run) -> dict[str, Fingerprint]:
    return {
        key: Fingerprint(subject_digest(task, run.manifest), question_digest(task))
        for key, task in run.tasks.items()
    }


def pair_tasks(now: Mapping[str, Fingerprint], before: Mapping[str, Fingerprint]) -> dict[str, str]:
    """Today's keys to the earlier ones: by key, else by media and expected answer."""
    # A task that only moved goes first, so that an edited neighbour can't take its place.
    return pair_by(now, before, tuple, lambda mark: mark.subject)


def pair_by(
    now: Mapping[str, Item], before: Mapping[str, Item], *rules: Callable[[Item], Hashable]
) -> dict[str, str]:
    """Keys to keys: the equal ones, and then of the rest those that each rule finds alike."""
    pairs = {key: key for key in now if key in before}
    for rule in rules:
        taken = set(pairs.values())
        earlier = _alike((rule(mark), key) for key, mark in before.items() if key not in taken)
        later = _alike((rule(mark), key) for key, mark in now.items() if key not in pairs)
        for mark, keys in later.items():
            # Several alike are paired in order, unless one came or went: then it would be a guess.
            if len(keys) == len(earlier.get(mark, ())):
                pairs.update(zip(keys, earlier[mark], strict=True))
    return pairs


def _alike(marked: Iterable[tuple[Hashable, str]]) -> dict[Hashable, list[str]]:
    keys: dict[Hashable, list[str]] = defaultdict(list)
    for mark, key in marked:
        keys[mark].append(key)
    return keys

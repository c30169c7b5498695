"""attributes: terms that belong together stand together, as in "a red circle"."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import Scorer
from pytest_vlm.scoring.keywords import share_found
from pytest_vlm.scoring.settings import Settings, settings_of
from pytest_vlm.scoring.text import fold, occurrences

Group = Annotated[list[Annotated[str, Meta(pattern=r"\S")]], Meta(min_length=1)]
_BULLET = r"(?:[-*+•–] |•|\(?\d{1,3}[.)] )"
_WRAPPED_ITEM = re.compile(rf"^[ \t]*+{_BULLET}.*+(?:\n[ \t]++(?!{_BULLET})\S.*+)++", re.MULTILINE)
# A list item is passed over whole. The marks inside 1.5 and 13:15 end nothing.
_BREAKS = re.compile(
    rf"(?P<item>^{_BULLET}.*)|[\n;!?。、]|(?<!\d)[.,:]|[.,:](?!\d)|\band\b",
    re.MULTILINE,
)


class AttributesSettings(Settings, frozen=True):
    groups: Annotated[list[Group], Meta(min_length=1)]
    ordered: bool = False


class Attributes(Scorer):
    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        settings_of(task, AttributesSettings)
        return task

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str:
        return "\n".join(" ".join(group) for group in task.scoring["groups"])

    def score(self, task: Task, reply: Reply) -> Score:
        settings = settings_of(task, AttributesSettings)
        groups = [[fold(term) for term in group] for group in settings.groups]
        text = _WRAPPED_ITEM.sub(lambda item: " ".join(item[0].split()), reply.text)
        places = _places(groups, "\n".join(map(fold, text.splitlines())))
        names = [" ".join(group) for group in settings.groups]
        if settings.ordered:
            hits = list(_in_order(places))
            return share_found(names, hits, "The response lacks, together and in order,")
        return share_found(names, list(map(bool, places)), "The response lacks, together,")


def _places(groups: list[list[str]], text: str) -> list[list[int]]:
    """For each group, where its terms stand together: the place of its first term, each time."""
    starts = {term: list(occurrences(term, text)) for group in groups for term in group}
    # Nor does the "and" of a term such as "black and white" end a unit.
    inside_terms = {
        start + mark.start()
        for term, found in starts.items()
        for mark in _BREAKS.finditer(term)
        for start in found
    }
    breaks = [
        mark.start()
        for mark in _BREAKS.finditer(text)
        if not mark["item"] and mark.start() not in inside_terms
    ]
    units = {term: [bisect_right(breaks, at) for at in found] for term, found in starts.items()}
    places = []
    for first, *others in groups:
        shared = set(units[first]).intersection(*(units[term] for term in others))
        pairs = zip(starts[first], units[first], strict=True)
        places.append([start for start, unit in pairs if unit in shared])
    return places


def _in_order(places: list[list[int]]) -> Iterator[bool]:
    """Whether each group stands after the last one that was found."""
    last = -1
    for starts in places:
        following = bisect_right(starts, last)
        yield following < len(starts)
        last = starts[following] if following < len(starts) else last

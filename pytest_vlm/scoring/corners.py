"""The boxes that a response gives, in the notations that models use."""

import re
from collections.abc import Iterator
from itertools import islice

from pytest_vlm.scoring.text import composed, without_emphasis

Box = tuple[float, float, float, float]

_NUMBER = r"-?(?:\d{1,12}+(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d{1,2})?(?!\d)"
_VALUE = rf"[\"']?({_NUMBER})(?:px)?[\"']?"
_GAP = r"(?:\s*+[,;]\s*+|\s++)"
_FOUR = _GAP.join([_VALUE] * 4)
_LIST = re.compile(rf"[\[(]\s*+{_FOUR}\s*+[\])]")
_POINT = re.compile(
    rf"[\[(]\s*+{_VALUE}{_GAP}{_VALUE}\s*+[\])]"
    rf"|\bx[\"']?\s*+[:=]\s*+{_VALUE}{_GAP}[\"']?y[\"']?\s*+[:=]\s*+{_VALUE}"
)
_NAMES = {
    **dict.fromkeys(["x1", "xmin", "left"], 0),
    **dict.fromkeys(["y1", "ymin", "top"], 1),
    **dict.fromkeys(["x2", "xmax", "right"], 2),
    **dict.fromkeys(["y2", "ymax", "bottom"], 3),
}
_NAMED = re.compile(
    rf"(?<![\w-])([xy]_?(?:[12]|min|max)|left|top|right|bottom)[\"'*]*+\s*+[:=]\**+\s*+{_VALUE}",
    re.IGNORECASE,
)
_BARE = re.compile(rf"(?<![\w.,\[(-])(?<![\d,;\[(] ){_FOUR}(?![\w]|{_GAP}-?\.?\d)")
_LATEX = re.compile(r"\\(?:left|right|[,;!]|(?=[\[\]() ]))")
_CUT_OFF = re.compile(r"\[\s*+-?\d[\d\s.,-]*+\Z")


def boxes_in(text: str) -> Iterator[Box | None]:
    """None stands for a box that is only partly there."""
    text = _LATEX.sub("", without_emphasis(composed(text)))
    lists = 0
    for match in _LIST.finditer(text):
        lists += 1
        yield _box(match.groups())
    points = ([n for n in match.groups() if n] for match in _POINT.finditer(text))
    named = _NAMED.finditer(text)
    others = 0
    for first in points:
        second = next(points, None)
        if second or others:  # one point beside a box is its centre, or the picture's size
            others += 1
            yield _box([*first, *second]) if second else None
    while four := list(islice(named, 4)):
        sides = {_NAMES[match[1].lower().replace("_", "")]: match[2] for match in four}
        if len(sides) == 4 or others:
            others += 1
            yield _box([sides[side] for side in range(4)]) if len(sides) == 4 else None
    if not lists and not others:
        yield from (_box(match.groups()) for match in _BARE.finditer(text))
    if _CUT_OFF.search(text[-200:]):
        yield None


def _box(numbers: list[str] | tuple[str, ...]) -> Box:
    x1, y1, x2, y2 = map(float, numbers)
    return x1, y1, x2, y2

"""The numbers that a text holds, in digits or in English words."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from pytest_vlm.scoring.answers import without_latex
from pytest_vlm.scoring.notation import CURRENCY, CURRENCY_SIGNS, WELL_FORMED
from pytest_vlm.scoring.text import composed, joins, without_emphasis

Reading = Decimal | str
"""A number, or the digits that make none: 1,5 or 3/4 or 1.2.3."""

_MINUS = re.compile(r"(?:−|\b[Mm]inus|\b[Nn]egative) (?=[\d$])")
_SUPERSCRIPTS = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
_NUMBER = re.compile(
    rf"""
    (?P<sign>-(?:{CURRENCY}[ ]?)?|{CURRENCY}-?)?
    (?P<digits>
        (?:\d{{1,3}}+(?:[ ]\d{{3}}(?!\d))++|\d++|(?<![\w.])\.\d++)
        (?:[.,'’/⁄:]\d++)*+
    )
    (?:[eE](?P<exponent>[-+]?\d++)|[ ]?[x×*·][ ]?10\^\(?(?P<power>[-+]?\d++)\)?)?
    """,
    re.VERBOSE,
)
_PRICE = re.compile(rf"[A-Z]*+[{CURRENCY_SIGNS}]")
_REST_OF_NAME = re.compile(r"(?:[-./]?\d++)++")
_MAX_DIGITS = 400

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for value, word in enumerate(f"{_UNITS} {_TEENS}".split())}
_SMALL |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_PARTS = "half|halves|thirds?|quarters?|fourths?|fifths?|dozen"
_WORD = rf"(?:{'|'.join([*_SMALL, 'hundred', *SCALES])})\b"
_WORDS = re.compile(
    rf"\b(?P<sign>minus |negative )?(?P<words>{_WORD}"
    rf"(?:(?:[ -]|(?:(?<=hundred)|(?<=thousand)|(?<=illion)),? (?:and )?){_WORD})*+)"
    rf"(?: point(?P<decimals>(?: {_WORD})++))?(?P<part>(?: and a)?[ -](?:{_PARTS})\b)?"
)
_PRONOUN = re.compile(r"\b(?:the|this|that|which|each|every|any|no) one\b(?![ -]hundred)")


def in_digits(text: str, point: str = ".") -> Iterator[Reading]:
    text = _plain(text)
    position = 0
    while match := _NUMBER.search(text, position):
        start, position = match.span()
        before = text[max(start - 2, 0) : start].rjust(2)
        negative = "-" in (match["sign"] or "")
        if before[1].isdigit() or (before[0].isdigit() and before[1] in "x^"):
            negative = negative and not match[0].startswith("-")  # a range: 3-4
        elif not _PRICE.match(match[0]) and (
            joins(before[1]) or before[1] == "_" or (before[1] == "^" and joins(before[0]))
        ):
            # Q2, INV-2026-731, m^2. In "Q2 160" the name ends before the match does.
            name = _REST_OF_NAME.match(text, match.start("digits"))
            position = name.end() if name else position
            continue
        yield _value(match["digits"], match["exponent"] or match["power"], negative, point)


def in_words(text: str) -> Iterator[Reading]:
    text = _PRONOUN.sub("", without_emphasis(text).lower())
    for match in _WORDS.finditer(text):
        whole = _whole(re.findall(r"\w+", match["words"].replace(" and ", " ")))
        decimals = [_SMALL.get(word, 10) for word in (match["decimals"] or "").split()]
        if whole is None or match["part"] or any(digit > 9 for digit in decimals):
            yield match[0]
        else:
            yield Decimal(f"{'-' if match['sign'] else ''}{whole}.{''.join(map(str, decimals))}")


def _plain(text: str) -> str:
    text = _MINUS.sub("-", without_latex(without_emphasis(text)))
    if text.isascii():
        return text
    text = _SUPERSCRIPTS.sub(r"^\g<0>", text)  # or NFKC would make 52 of 5²
    text = composed(text)
    return re.sub("[−–‐‒]", "-", text).replace("٫", ".").replace("٬", ",")


@lru_cache(maxsize=1024)
def _short_value(digits: str, exponent: str, negative: bool, point: str) -> Reading:
    form = WELL_FORMED[point].fullmatch(digits)
    if not form:
        return digits
    whole = re.sub(r"\D", "", form["whole"])
    return Decimal(f"{'-' if negative else ''}0{whole}.{form['part'] or ''}e{exponent}")


def _value(digits: str, exponent: str | None, negative: bool, point: str) -> Reading:
    if len(digits) > _MAX_DIGITS or len(exponent or "") > 5:
        return f"{digits[:20]}…"
    return _short_value(digits, exponent or "0", negative, point)


def _whole(words: list[str]) -> int | None:
    """None where the words make no one number, as in "two three"."""
    total = group = 0
    room, last_scale = 100, 10**15  # the next small word must be under `room`
    for word in words:
        if word in SCALES and SCALES[word] < last_scale:
            last_scale = SCALES[word]
            total, group, room = total + (group or 1) * last_scale, 0, 100
        elif word == "hundred" and group < 100:
            group, room = (group or 1) * 100, 100
        elif _SMALL.get(word, room) < room:
            group, room = group + _SMALL[word], 10 if _SMALL[word] >= 20 else 0
        else:
            return None
    return total + group

"""When two texts are the same answer, and when one stands in another as whole words."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, TypeVar

from pytest_vlm.scoring.notation import WELL_FORMED

T = TypeVar("T")

_PIECE = re.compile(r".{1,256}\W{0,32}", re.DOTALL)  # a letter keeps its accents
_FENCE = re.compile(r"^[ \t]*+```[\w-]*+[ \t\r]*+\n(?=[^`])", re.MULTILINE)
# Only marks that pair up around words are emphasis: 2*3*4 and snake_case_name keep theirs.
_EMPHASIS = re.compile(
    r"(?<![A-Za-z0-9*])(\*{1,3}+)(?=\S)([^*]++)(?<=\S)\1(?![A-Za-z0-9*])"
    r"|(?<!\w)(_{1,3}+)(?=\S)([^_]++)(?<=\S)\3(?!\w)"
)
_QUOTES = {'""', "''", "“”", "‘’", "„“", "„”", "‚‘", "«»", "»«", "‹›", "「」", "『』"}
_CLOSING = ".,;:!?。 "
# Korean has spaces, but its particles are written onto the word before them.
_UNSPACED = re.compile("CJK|IDEOGRAPHIC|HIRAGANA|KATAKANA|HANGUL|THAI|LAO|KHMER|MYANMAR|TIBETAN")
_INSIDE_NUMBER = re.compile(r"(?<=\d[.,])\d|(?<=[-−])(?<!\w[-−])\d|(?<=\d)[.,]\d")
_DIGIT_RUN = re.compile(r"\d++(?:[.,]\d++)*+")
_SHARP = re.compile(r"(?<=\b[^\W\d])#")
_LONGEST_NUMBER = 40


def as_text(value: object) -> str:
    """With true and false as JSON spells them, and nothing for null."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFKC") -> str:
    """In pieces, since Python sorts a run of accents in quadratic time."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))


def without_emphasis(text: str) -> str:
    if "`" in text:
        text = _FENCE.sub("", text).replace("`", "")
    for _ in range(2):  # bold within italic
        if "*" in text or "_" in text:
            text = _EMPHASIS.sub(lambda match: match[2] or match[4], text)
    return text


def fold(text: str) -> str:
    """Without the differences of case, spacing, emphasis and Unicode form."""
    text = composed(text)
    return " ".join((without_emphasis(text).strip() or text).casefold().split())


def normalise(text: str) -> str:
    """Folded, and without enclosing quotes or closing punctuation, unless that is all there is."""
    text = fold(text)
    for _ in range(4):
        bare = text.rstrip(_CLOSING) or text
        if len(bare) > 2 and bare[0] + bare[-1] in _QUOTES:
            bare = bare[1:-1].strip() or bare
        if bare == text:
            break
        text = bare
    return text


@lru_cache(maxsize=4096)
def joins(character: str) -> bool:
    """Whether it makes one word with its like, which it can't in a script without spaces."""
    in_word = character.isalnum() or unicodedata.category(character).startswith("M")
    return in_word and not _UNSPACED.match(unicodedata.name(character, ""))


def occurrences(phrase: str, text: str) -> Iterator[int]:
    """Where the phrase stands as whole words. 5 doesn't stand in 1.5 or -5, nor C in C++."""
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        cuts_before = start and joins(text[start - 1]) and joins(phrase[0])
        cuts_after = end < len(text) and joins(text[end]) and joins(phrase[-1])
        if not (
            cuts_before
            or cuts_after
            or text.startswith("++", end)
            or _SHARP.match(text, end)
            or _cuts_number(text, start)
            or (phrase[-1].isdigit() and _cuts_number(text, end))
        ):
            yield start
        start = text.find(phrase, start + 1)


def _cuts_number(text: str, at: int) -> bool:
    """The commas of 10,20,30 part a list, as it is no number under either decimal mark."""
    if not (inside := _INSIDE_NUMBER.match(text, at)):
        return False
    if "," not in text[at - 1 : inside.end()]:
        return True
    runs = _DIGIT_RUN.finditer(text, max(at - _LONGEST_NUMBER, 0), at + _LONGEST_NUMBER)
    digits = next(run[0] for run in runs if run.end() > at)
    return any(form.fullmatch(digits) for form in WELL_FORMED.values())


def holds(text: str, phrase: str) -> bool:
    return next(occurrences(phrase, text), None) is not None


def first_distinct(readings: Iterable[T]) -> list[T]:
    """At most two, which tells whether a response holds a single answer."""
    found: list[T] = []
    for reading in readings:
        if reading not in found:
            found.append(reading)
        if len(found) == 2:
            break
    return found


def abridged(text: str, limit: int = 200) -> str:
    """Short enough for a record, and still equal only to the same text."""
    if len(text) <= limit:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:8]
    return f"{text[: limit - 12]}… #{digest}"


def quoted(text: str) -> str:
    """For a sentence in `details`."""
    return repr(text if len(text) <= 60 else f"{text[:59]}…")

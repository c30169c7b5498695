"""choice: the answer names the right one of the options, by letter or by text."""

import re
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.answers import declared, without_latex
from pytest_vlm.scoring.base import Scorer, expected_texts, unparsed
from pytest_vlm.scoring.settings import Settings, settings_of
from pytest_vlm.scoring.text import composed, fold, normalise, occurrences, quoted

_ALONE = re.compile(r"[\W_]*+([A-Za-z])(?![+#])[\W_]*+")
# Not the letters of I'm, T-shirt, 3-D, U.S., N/A, 20 °C or C++.
_LETTER = re.compile(
    r"(?<![A-Za-z0-9°\\])(?<![A-Za-z]['’])(?<![A-Za-z]{2}-)(?<!\d-)(?<!\b[A-Za-z]\.)(?<!N/)[A-Za-z]"
    r"(?![A-Za-z0-9+#]|['’-][A-Za-z]{2}|['’][smd]\b|\.[A-Za-z]\.|(?<=N)/A)"
)
_NEXT_WORD = re.compile(r"[ ]++[\"'“‘$]?([A-Za-z0-9][\w-]*+)")
# What follows the letter A, and never the article.
_AFTER_LETTER = frozenset(
    {"is", "was", "or", "and", "nor", "but", "because", "since", "as", "if", "vs", "seems"}
    | {"appears", "looks", "would", "should", "could", "might", "may", "must", "has", "does"}
    | {"best", "fits", "matches", "shows", "describes", "correctly", "the", "ist", "est", "es"}
    | {"in", "on", "at", "by", "for", "from", "with", "to", "of", "over", "due", "based", "given"}
    | {"according", "considering", "which", "that", "this", "it", "here", "so", "though", "while"}
)
_CLAUSE_START = re.compile(r"(?:^|[-–—.,;!?:\n()\[\]|>→])[\W_]*$")
_NAMED = re.compile(r"\b(?:option|choice|letter) $", re.IGNORECASE)
_LABELLED = re.compile(rf"[(\[]$|{_NAMED.pattern}", re.IGNORECASE)
_DENIED = re.compile(r"(?:\bnot|n['’]t(?: be)?)(?: option| an?| the)? [(\[]?$", re.IGNORECASE)
_ASK = "Ask for the letter alone, or for a last line `Answer: X`."


class Choice(Scorer):
    def prepare(self, task: Task, folders: Sequence[Path]) -> Task:
        settings_of(task, Settings)
        if len(task.options) < 2 or not all(option.strip() for option in task.options):
            raise TaskError("the choice scorer needs `options`: give two or more, none empty")
        _right_letter(task)
        return task

    def ideal_response(self, task: Task, frame: Frame | None = None) -> str:
        return _right_letter(task)

    def score(self, task: Task, reply: Reply) -> Score:
        options = dict(zip(ascii_uppercase, map(normalise, task.options), strict=False))
        text = composed(without_latex(declared(reply.text)))
        chosen = sorted(_chosen(text, options))
        if not chosen:
            return unparsed("The answer chooses none of the options.", hint=_ASK)
        if len(chosen) > 1:
            return unparsed(f"The answer names options {' and '.join(chosen)}.", hint=_ASK)
        letter, right = chosen[0], _right_letter(task)
        if letter == right:
            return Score(1.0, details={"answer": letter})
        texts = dict(zip(ascii_uppercase, map(quoted, task.options), strict=False))
        reason = f"The answer is {letter} ({texts[letter]}), not {right} ({texts[right]})."
        return Score(0.0, details={"answer": letter, "reason": reason})


def _right_letter(task: Task) -> str:
    letters = ascii_uppercase[: len(task.options)]
    texts = [] if task.expected is None else expected_texts(task)
    if len(texts) == 1:
        text = texts[0].strip()
        if len(text) == 1 and text in letters:
            return text
        for same in (str.strip, normalise):
            pairs = zip(letters, task.options, strict=True)
            found = [letter for letter, option in pairs if same(option) == same(text)]
            if len(found) == 1:
                return found[0]
        if (alone := _ALONE.fullmatch(text)) and alone[1].upper() in letters:
            return alone[1].upper()
    raise TaskError(
        f"`expected` is not one of the `options`: give one letter, A to {letters[-1]}, "
        "or the text of one option"
    )


def _chosen(text: str, options: dict[str, str]) -> set[str]:
    alone = _ALONE.fullmatch(text)
    if alone and alone[1] in options:
        return {alone[1]}
    whole = normalise(text)
    if same := {letter for letter, option in options.items() if option == whole}:
        return same
    if alone and alone[1].upper() in options:
        return {alone[1].upper()}
    marked, loose, denied = _letters(text, options)
    chosen = marked or _by_text(fold(text), options) or loose
    return set() if chosen <= denied else chosen


def _letters(text: str, options: dict[str, str]) -> tuple[set[str], set[str], set[str]]:
    """The letters that are capital or decorated; the other ones; and those after a "not"."""
    for option in options.values():
        if len(option) > 1 and _LETTER.search(option):  # the C of "vitamin C" is no choice
            pattern = rf"(?<!\w){re.escape(option)}(?!\w)"
            text = re.sub(pattern, "option_text", text, flags=re.IGNORECASE)
    marked: set[str] = set()
    loose: set[str] = set()
    denied: set[str] = set()
    for match in _LETTER.finditer(text):
        written, (start, end) = match[0], match.span()
        letter = written.upper()
        if letter not in options or letter in marked:
            continue
        before, after = text[max(start - 24, 0) : start], text[end : end + 40]
        beside = before[-1:] + after[:1]  # the D of Déjà is in a word; a caseless script ends one
        if beside.lower() != beside.upper() or _is_word(written, before, after, options):
            continue
        heads_line = before[-1:] in ("", "\n") and after[:1] in (".", ":")
        if written == letter or heads_line or after[:1] in (")", "]") or _LABELLED.search(before):
            marked.add(letter)
        else:
            loose.add(letter)
        if _DENIED.search(before):
            denied.add(letter)
    return marked, loose, denied


def _is_word(written: str, before: str, after: str, options: dict[str, str]) -> bool:
    """Whether it is the article "a", or the pronoun "I"."""
    following = _NEXT_WORD.match(after) if written in "AaIi" else None
    if not following or _NAMED.search(before):
        return False
    word = following[1].lower()
    if written in "Ii":
        return word not in ("is", "or", "and", "because")
    if word in _AFTER_LETTER:
        return False
    names_option = any(option.partition(" ")[0] == word for option in options.values())
    after_choice = before.strip() in options or normalise(before) in options.values()
    return written == "a" or names_option or after_choice or bool(_CLAUSE_START.search(before))


def _by_text(text: str, options: dict[str, str]) -> set[str]:
    """Longer options take their words first, so that "dark red" is not also "red"."""
    found, taken = set(), bytearray(len(text))
    denied = set()
    for letter, option in sorted(options.items(), key=lambda pair: -len(pair[1])):
        for start in occurrences(option, text):
            end = start + len(option)
            if 0 in taken[start:end]:
                taken[start:end] = b"\1" * len(option)
                if letter not in found and _DENIED.search(text[max(start - 24, 0) : start]):
                    denied.add(letter)
                found.add(letter)
    return set() if found <= denied else found

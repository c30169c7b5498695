"""The part of a response that counts: not its reasoning, and the answer that it declares."""

import re
from collections import deque

from pytest_vlm.scoring.text import without_emphasis

_THINK = re.compile(r"<(/?)think>", re.IGNORECASE)
_TAGGED = re.compile(r"<answer>((?:[^<]++|<(?!/?answer>))*+)</answer>", re.IGNORECASE)
_BOX_PARTS = re.compile(r"\\boxed\s*+\{|\\[{}]|[{}]")
_PHRASE = r"(?<![a-z])answer(?:[ \t]*+[:：]|[ \t]++is\b(?:[ \t]*+[:：])?)"
_DECLARES = re.compile(_PHRASE, re.IGNORECASE)
_DECLARES_OR_EQUALS = re.compile(rf"{_PHRASE}|(?<![<>!=])=++>?|＝", re.IGNORECASE)
_CALCULATION = re.compile(r"[\d)] ?[-−+*/×÷x] ?[\d($]|[√π]|sqrt|\\pi|\d\^")
_LATEX_STYLE = re.compile(r"\\(?:text[a-z]{0,6}|math[a-z]{2,4}|mbox|boldsymbol) ?\{([^{}]*+)\}")
_LATEX_POWER = re.compile(r"\^\{([^{}]*+)\}")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*+)\}\{([^{}]*+)\}")
_LATEX_SIGNS = {
    "{,}": ",",
    "^\\circ": "°",
    "\\times": "×",
    "\\cdot": "×",
    "\\approx": "≈",
    "\\,": " ",
    "\\;": " ",
    "\\ ": " ",
    "\\!": "",
    **{f"\\{sign}": sign for sign in "%$&#_"},
}
_MATH = re.compile(r"(?:\$\$?([^$]++)\$\$?|\\[(\[](.+)\\[)\]])\.?", re.DOTALL)


def strip_reasoning(text: str) -> str:
    """The response without its reasoning. A block that never closes leaves nothing."""
    if "<" not in text:
        return text.strip()
    kept: list[str] = []
    thinking, position = False, 0
    for tag in _THINK.finditer(text):
        closes = bool(tag[1])
        if not thinking and closes:
            kept.clear()
        elif not thinking:
            kept.append(text[position : tag.start()])
        thinking, position = not closes, tag.end()
    return "" if thinking else ("".join(kept) + text[position:]).strip()


def declared(text: str, after_equals: bool = False) -> str:
    """The last answer that the text declares, or all of it."""
    phrases = _DECLARES_OR_EQUALS if after_equals else _DECLARES
    text = without_emphasis(text).strip() or text
    for _ in range(3):  # <answer>The answer is \boxed{x = 5}</answer>
        end, inside = max(_last_tagged(text), _last_boxed(text))
        if later := deque(phrases.finditer(text, end), maxlen=1):
            return _first_line(text[later[0].end() :])
        if not end:
            break
        text = inside if "\\boxed" in inside else without_latex(inside.strip())
    return text


def declared_number(text: str) -> str:
    """`≈` gives the result of a declared calculation, but never replaces a declared number."""
    answer = declared(text, after_equals=True)
    before, about, after = answer.rpartition("≈")
    undeclared = answer == without_emphasis(text).strip()
    return _first_line(after) if about and (undeclared or _CALCULATION.search(before)) else answer


def _first_line(text: str) -> str:
    # "Answer:" on a line of its own heads what is below it.
    return without_latex(text.partition("\n")[0].strip() or text.strip())


def without_latex(text: str) -> str:
    if math := _MATH.fullmatch(text):
        text = math[1] or math[2]
    if "\\" not in text and "{" not in text:
        return text.strip()
    text = _LATEX_POWER.sub(r"^\1", text)
    for _ in range(3):
        text = _LATEX_STYLE.sub(r"\1", text)
    for latex, plain in _LATEX_SIGNS.items():
        text = text.replace(latex, plain)
    return _LATEX_FRACTION.sub(r"\1/\2", text).strip()


def _last_tagged(text: str) -> tuple[int, str]:
    """Where the last one ends, or 0, and what it holds."""
    found = deque(_TAGGED.finditer(text), maxlen=1) if "<" in text else None
    return (found[0].end(), found[0][1]) if found else (0, "")


def _last_boxed(text: str) -> tuple[int, str]:
    if "\\boxed" not in text:
        return 0, ""
    opened: list[int] = []  # where each box's content starts; 0 for any other brace
    start = end = 0
    for part in _BOX_PARTS.finditer(text):
        if part[0] == "}":
            if opened and (content := opened.pop()):
                start, end = content, part.end()
        elif len(part[0]) != 2:
            opened.append(0 if part[0] == "{" else part.end())
    return end, text[start : end - 1] if end else ""

"""Finding the one JSON value in a response, without repairing anything."""

import json
import math
import re
from collections.abc import Hashable, Iterator
from typing import Any, NoReturn

from pytest_vlm.scoring.nesting import MAX_DEPTH, too_deep
from pytest_vlm.scoring.structured.values import identity
from pytest_vlm.scoring.text import quoted

# A bracket that starts JSON, or a try at it. Those of [a link], {a name} and [0, 1) don't.
_OPENS = re.compile(
    r"""(?<!\\boxed)\{\s*+(?:["'“{\[}/#]|\w[\w -]{0,40}+\s*+[:=,]|\.\.\.|\Z)"""
    r"""|\[\s*+(?:["'“{\[\]/]|-?\d(?![\d., ]{0,30}\))|(?:true|false|null)\b|[a-zA-Z]++,"""
    r"|\.\.\.|\Z)"
)
_TOKENS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]', re.DOTALL)
_FENCED = re.compile(r"```(?:json\b|[a-z]*+[ \r]*+\n)?([^`]*+)```", re.IGNORECASE)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_MEMBER_AFTER = re.compile(r'\s*+,\s*+"[^"\n]*+"\s*+:')
_MEMBER_BEFORE = re.compile(r'"[^"\n]*"\s*:\s*$')


class NoValue(Exception):
    """Why the response holds no single JSON value, as a sentence."""


def extract(text: str) -> Any:
    try:
        return _parsed(text)
    except NoValue:
        pass
    spans = list(dict.fromkeys(_spans(text)))
    # Beside an object, a list such as the citation [1] is part of the prose.
    objects = [span for span in spans if "{" in span]
    candidates = objects or spans or [block[1] for block in _FENCED.finditer(text)]
    values: dict[Hashable, Any] = {}
    fault = NoValue("The response holds no JSON.")
    for candidate in candidates:
        try:
            value = _parsed(candidate)
            values.setdefault(identity(value) if candidates[1:2] else None, value)
        except NoValue as error:
            fault = error  # beside a value, it is prose: {"total": <number>}
        if len(values) > 1:
            raise NoValue("The response holds more than one JSON value.")
    if not values:
        raise fault
    return next(iter(values.values()))


def _spans(text: str) -> Iterator[str]:
    """Each outermost bracketed stretch."""
    end, previous = 0, ""
    while opening := _OPENS.search(text, end):
        start, depth = opening.start(), 0
        for token in _TOKENS.finditer(text, start):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if depth > MAX_DEPTH:
                raise NoValue(f"The JSON nests more than {MAX_DEPTH} deep.")
            if not depth:
                end = token.end()
                break
        else:
            if previous.startswith(text[start:]):
                return  # a model that repeats its answer until it is cut off
            raise NoValue("The JSON is never closed.")
        if _MEMBER_AFTER.match(text, end) or _is_member(text, start):
            raise NoValue("The JSON is not valid: it has fields outside its braces.")
        yield (previous := text[start:end])


def _is_member(text: str, start: int) -> bool:
    """As in `"items": [...]}`, where the object's opening brace is missing."""
    before = text[max(start - 80, 0) : start]
    return '":' in before and bool(_MEMBER_BEFORE.search(before)) and text[0] == '"'


def _parsed(text: str) -> Any:
    try:
        value = _DECODER.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise NoValue("The JSON is never closed.") from None
        near = quoted(text[max(error.pos - 20, 0) : error.pos + 20])
        what = error.msg.removesuffix(" at")
        raise NoValue(f"The JSON is not valid near {near}: {what[0].lower()}{what[1:]}.") from None
    except UnicodeError:
        raise NoValue("The JSON holds half of a Unicode character.") from None
    except ValueError:
        raise NoValue("The JSON holds a number too long to read.") from None
    except RecursionError:
        raise NoValue(f"The JSON nests more than {MAX_DEPTH} deep.") from None
    if text.count("{") + text.count("[") > MAX_DEPTH and too_deep(value):
        raise NoValue(f"The JSON nests more than {MAX_DEPTH} deep.")
    return value


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(members)
    if len(value) < len(members):
        for name, each in members:
            if each is not value[name] and each != value[name]:
                raise NoValue(f"The JSON gives {quoted(name)} two different values.")
    return value


def _float(text: str) -> float:
    number = float(text)
    return number if math.isfinite(number) else _refuse(text)


def _refuse(text: str) -> NoReturn:
    raise NoValue(f"The JSON holds {quoted(text)}, which is not a finite number.")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_float, parse_constant=_refuse)

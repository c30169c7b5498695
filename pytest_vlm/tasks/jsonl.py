"""A JSONL file's lines as objects, or why a line isn't one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from pytest_vlm.scoring.nesting import MAX_DEPTH, too_deep

MAX_LINE = 64 * 2**20  # room for a photo as a data: URL

_DEEP = f"the line nests more than {MAX_DEPTH} deep: flatten it"
_NOT_UTF8 = "the file is not UTF-8 text (it may be UTF-16, ANSI or a sheet): save it as UTF-8"
_ONE_A_LINE = "write each task as one {...} on a line of its own"
_ARRAY = (
    f"the file is a JSON array: {_ONE_A_LINE}, with no commas between (`jq -c '.[]'` does that)"
)
_SPREAD = f"the task is spread over several lines: {_ONE_A_LINE} (`jq -c .` does that)"
_STRINGS = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_CAUSES = [  # looked for outside the line's strings
    (r"^(?:#|//|/\*)|\}\s*+(?:#|//|/\*)", "JSON has no comments; keep notes in `metadata`"),
    (r"^[^{]", _ONE_A_LINE),
    (r"[“”„]", 'use straight quotes ("), not curly ones'),
    (r"'", 'use double quotes ("), not single ones'),
    (r"\}\s*+,$", "remove the comma at the end of the line"),
    (r",\s*+[}\]]", "remove the comma before the closing bracket"),
    (r"\}\s*+\{", _ONE_A_LINE),
    (r"\b(?:True|False|None|NaN|Infinity)\b", "write true, false or null, in lower case"),
    (r"[\xa0\u200b]", "replace the no-break or zero-width space with a plain one"),
    (r"[{,]\s*+\w++\s*+:", "put each field's name in double quotes"),
    (r":\s*+0\d", 'put a number with a leading zero in quotes, as in "007"'),
    (r":\s*+-?\d++,\d", "write numbers with a decimal point and no separators"),
]


def read_objects(path: Path) -> Iterator[tuple[int, dict[str, Any] | str]]:
    """Each line's number, and its object or its problem. Blank lines are passed over.

    A fault in the form of the whole file is given once, and ends the reading.
    """
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        first = True
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
            if len(raw) > MAX_LINE:
                yield number, f"the line is over {MAX_LINE >> 20} MiB: keep media in files"
                return
            # Files joined end to end keep their byte-order marks.
            if not (text := raw.removeprefix("\ufeff").strip()):
                continue
            result = _ARRAY if first and text.startswith("[") else _decoded(text)
            yield number, result
            if result in (_NOT_UTF8, _ARRAY) or (result == _SPREAD and (first or text == "{")):
                return
            first = False


def _decoded(text: str) -> dict[str, Any] | str:
    try:
        value = msgspec.json.decode(text)
    except UnicodeError:
        return _NOT_UTF8
    except RecursionError:
        return _DEEP
    except msgspec.DecodeError as error:
        return _why_not_json(text, str(error))
    if not isinstance(value, dict):
        return f"the line is not a JSON object: {_ONE_A_LINE}"
    if text.count("{") + text.count("[") > MAX_DEPTH and too_deep(value):
        return _DEEP
    return value


def _why_not_json(text: str, error: str) -> str:
    if text[0] == "{" and text[-1] in "{[," and not text.endswith("},"):
        return _SPREAD
    if "escape" in error:
        return r"not valid JSON: write a backslash as \\, and paths with /"
    outside = _STRINGS.sub('""', text)
    for pattern, remedy in _CAUSES:
        if re.search(pattern, outside):
            return f"not valid JSON: {remedy}"
    if "truncated" in error:
        return f"the line ends too soon: close its quotes and brackets, and {_ONE_A_LINE}"
    place = re.search(r"\(byte (\d+)\)", error)
    at = len(text.encode()[: int(place[1])].decode(errors="ignore")) if place else 0
    what = re.sub(r"^JSON is malformed: | \(byte \d+\)| - at .*", "", error)
    near = text[max(at - 20, 0) : at + 20]
    return f"not valid JSON ({what}): mend it at column {at + 1}, near {near!r}"

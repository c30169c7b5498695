"""The prompt and scorer for answers that come without a question."""

import json
import re
from collections.abc import Sequence
from statistics import median
from string import ascii_uppercase
from typing import Any

from pytest_vlm.scoring.text import as_text, normalise
from pytest_vlm.tasks.importers.answers import AnswerColumn
from pytest_vlm.tasks.importers.columns import is_label_column, is_text_column, says_what_it_holds
from pytest_vlm.tasks.importers.table import Table

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_HOW = {
    "number": "Answer with the number alone, with a point as the decimal mark.",
    "date": "Answer with the date alone, as YYYY-MM-DD.",
}
_PASSAGE = 60  # characters, from which a near miss should count for something
_MOST_LISTED = 200
_VQA_ANSWERS = 10
_ANLS_SETS = re.compile("docvqa|infovqa|infographic|st-?vqa", re.IGNORECASE)


def shared_fields(
    table: Table, answers: Sequence[AnswerColumn], expected: Sequence[Any], prompt: str | None
) -> tuple[dict[str, Any], bool]:
    """The fields that ask for these answers, and whether the prompt is a mere guess."""
    if all(_is_structured(value) for value in expected):
        return {"prompt": _json_prompt(expected, prompt)}, False
    name, kind = answers[0].name, answers[0].kind
    if name in table.classes or (is_label_column(name) and _are_classes(expected, kind)):
        classes = table.classes.get(name) or sorted(set(expected))
        return _classification(classes, prompt), False
    fields: dict[str, Any] = {}
    texts = [value for value in expected if isinstance(value, str)]
    if texts and median(map(len, texts)) > _PASSAGE and not says_what_it_holds(name):
        fields["scoring"] = {"type": "cer"}
    if prompt:
        return {"prompt": prompt, **fields}, False
    if says_what_it_holds(name):
        what = name.replace("_", " ")
        for words in (("yes", "no"), ("true", "false")):
            if all(as_text(value).lower() in words for value in expected):
                how = f"Answer {' or '.join(words)}."
                return {"prompt": f"Does this apply to the image: {what}? {how}"}, False
        how = _HOW.get(kind, f"Answer with the {what} alone.")
        return {"prompt": f"What is the {what} in this image? {how}"}, False
    if kind in ("number", "date"):
        return {"prompt": f"What {kind} does this image show? {_HOW[kind]}"}, True
    read = "Transcribe the text in this image exactly. Answer with that text alone."
    return {"prompt": read, **fields}, not is_text_column(name) or "caption" in name.lower()


def dataset_scorer(name: str, expected: Sequence[Any]) -> str | None:
    """The metric that public sets of this name or form are reported in."""
    if all(isinstance(value, list) and len(value) == _VQA_ANSWERS for value in expected):
        return "vqa"
    return "anls" if _ANLS_SETS.search(name) else None


def _is_structured(value: Any) -> bool:
    rows = value if isinstance(value, list) else [value]
    return all(isinstance(row, dict) for row in rows)


def _are_classes(expected: Sequence[Any], kind: str) -> bool:
    texts = kind == "text" and all(isinstance(value, str) for value in expected)
    return texts and 1 < len(set(expected)) <= _MOST_LISTED and not any(map(str.isdigit, expected))


def _classification(classes: list[str], prompt: str | None) -> dict[str, Any]:
    classes = list({normalise(name): name for name in classes}.values())  # Cat is cat
    prompt = prompt or "Which of these does the image show?"
    # Single letters, as classes, would be confused with the options' own.
    if len(classes) <= len(ascii_uppercase) and not any(
        re.fullmatch("[A-Za-z]", c) for c in classes
    ):
        return {"prompt": prompt, "options": classes}
    listed = f" It is one of: {', '.join(classes)}." if len(classes) <= _MOST_LISTED else ""
    return {"prompt": f"{prompt}{listed} Answer with its name alone."}


def _json_prompt(expected: Sequence[Any], prompt: str | None) -> str:
    """Keys and types are told in words: a schema would make one wrong type cost every field."""
    keys = {key for value in expected if isinstance(value, dict) for key in value}
    if prompt and "json" in prompt.lower() and all(key in prompt for key in keys):
        return prompt
    gaps = " Use null for what is not there." if _has_null(list(expected)) else ""
    opening = prompt or "Extract the data from this image."
    return f"{opening} Answer with JSON alone, in this form: {_shape(expected)}.{gaps}"


def _shape(values: Sequence[Any]) -> str:
    if objects := [value for value in values if isinstance(value, dict)]:
        by_key: dict[str, list[Any]] = {}
        for each in objects:
            for key, value in each.items():
                by_key.setdefault(as_text(key), []).append(value)
        pairs = (f"{json.dumps(k, ensure_ascii=False)}: {_shape(v)}" for k, v in by_key.items())
        return "{" + ", ".join(pairs) + "}"
    if lists := [value for value in values if isinstance(value, list)]:
        return f"[{_shape([item for each in lists for item in each])}, ...]"
    return " or ".join(dict.fromkeys(_type(v) for v in values if v is not None)) or "string"


def _type(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    return '"YYYY-MM-DD"' if _DATE.fullmatch(as_text(value)) else "string"


def _has_null(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_null, value.values() if isinstance(value, dict) else value))
    return value is None

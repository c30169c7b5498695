"""The prompt and scorer for answers that come without a question."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median
from string import ascii_uppercase
from typing import Any

from pytest_vlm.scoring.text import as_text, normalise
from pytest_vlm.tasks.importers.answers import AnswerColumn, peoples_answers
from pytest_vlm.tasks.importers.columns import is_label_column, is_text_column, says_what_it_holds
from pytest_vlm.tasks.importers.options import ImportOptions
from pytest_vlm.tasks.importers.table import Table

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_HOW = {
    "number": "Answer with the number alone, with a point as the decimal mark.",
    "date": "Answer with the date alone, as YYYY-MM-DD.",
}
# What a user's own question is told, unless it has the key word already.
SPELLINGS = {
    "yyyy-mm-dd": "Write the date as YYYY-MM-DD.",
    "decimal": "Write the number with a comma as the decimal mark.",
}
_BOX = "Answer with the box alone, as [x1, y1, x2, y2] in pixels."
_PASSAGE = 60  # characters, from which a near miss should count for something
_MOST_LISTED = 200
_VQA_ANSWERS = 10
_ANLS_SETS = re.compile("docvqa|infovqa|infographic|st-?vqa", re.IGNORECASE)


def shared_fields(
    table: Table,
    answers: Sequence[AnswerColumn],
    lines: Sequence[dict[str, Any]],
    options: ImportOptions,
) -> tuple[dict[str, Any], bool]:
    """The fields that ask for these lines' answers, and whether the prompt is a mere guess."""
    prompt, scorer = options.prompt, options.scorer
    expected = [line["expected"] for line in lines]
    if scorer == "box":
        return {"prompt": f"{prompt or 'Where is the main object?'} {_BOX}"}, not prompt
    if all(is_json(line, scorer) for line in lines):
        opening = prompt or "Extract the data from this image."
        return {"prompt": JsonForm(expected).added_to(opening)}, False
    name, kind = answers[0].name, answers[0].kind
    labels = scorer == "choice" or (is_label_column(name) and _repeat(table.values(name)))
    if name in table.classes or (labels and _are_classes(expected, kind)):
        classes = table.classes.get(name) or sorted(set(expected))
        return _classification(classes, prompt, lettered=scorer in (None, "choice")), False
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


def dataset_scorer(name: str, cells: Sequence[Any]) -> str | None:
    """The metric that public sets of this name or form are reported in."""
    lists = [answers for cell in cells if (answers := peoples_answers(cell)) != []]
    if lists and all(isinstance(each, list) and len(each) == _VQA_ANSWERS for each in lists):
        return "vqa"
    return "anls" if lists and _ANLS_SETS.search(name) else None


def is_json(line: dict[str, Any], scorer: str | None) -> bool:
    structured = isinstance(line["expected"], dict | list)
    scorer = line.get("scoring", {}).get("type", scorer)
    return isinstance(line["expected"], dict) or (structured and scorer == "json")


def _repeat(labels: Sequence[Any]) -> bool:
    """Most rows share their label with another. Licence plates, given as options, would leak."""
    counts = Counter(normalise(as_text(label)) for label in labels)
    return 2 * sum(count for count in counts.values() if count > 1) >= len(labels)


def _are_classes(expected: Sequence[Any], kind: str) -> bool:
    texts = kind == "text" and all(isinstance(value, str) for value in expected)
    return texts and 1 < len(set(expected)) <= _MOST_LISTED and not any(map(str.isdigit, expected))


def _classification(classes: list[str], prompt: str | None, lettered: bool) -> dict[str, Any]:
    classes = list({normalise(name): name for name in classes}.values())  # Cat is cat
    prompt = prompt or "Which of these does the image show?"
    # Single letters, as classes, would be confused with the options' own.
    letters = any(re.fullmatch("[A-Za-z]", name) for name in classes)
    if lettered and len(classes) <= len(ascii_uppercase) and not letters:
        return {"prompt": prompt, "options": classes}
    listed = f" It is one of: {', '.join(classes)}." if len(classes) <= _MOST_LISTED else ""
    return {"prompt": f"{prompt}{listed} Answer with its name alone."}


class JsonForm:
    """Keys and types are told in words: a schema would make one wrong type cost every field."""

    def __init__(self, expected: Sequence[Any]) -> None:
        self._keys = {key for value in expected if isinstance(value, dict) for key in value}
        gaps = " Use null for what is not there." if _has_null(list(expected)) else ""
        self._form = f"Answer with JSON alone, in this form: {_shape(expected)}.{gaps}"

    def added_to(self, prompt: str) -> str:
        told = "json" in prompt.lower() and all(key in prompt for key in self._keys)
        return prompt if told else f"{prompt} {self._form}"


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

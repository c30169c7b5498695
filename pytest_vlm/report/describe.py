"""The message of a missed or failed item."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from string import ascii_uppercase
from typing import Any

from pytest_vlm.core.record import Record
from pytest_vlm.core.task import Media, Task
from pytest_vlm.report.text import as_json, as_text, clip, printable

MOST_CHARACTERS = 1200
MOST_DIFFERENCES = 20
_LABEL_WIDTH = 10
_TRUNCATED = "the token limit cut the answer off: raise --vlm-max-tokens"


def describe_record(task: Task, record: Record) -> str:
    """What was asked, what was expected, what came, and why it missed."""
    details = record.details
    read = as_text(details["answer"]) if details.get("answer") is not None else None
    restated = read is None or "diff" in details or read == (record.response or "").strip().lower()
    parts = {
        "prompt": task.prompt,
        "options": "\n".join(lettered_options(task)),
        "media": "\n".join(map(_whereabouts, task.media)),
        "expected": expectation(task),
        "got": None if record.response is None else record.response.strip() or "(nothing)",
        "read as": None if restated else read,
        "error": record.error,
        "reason": details.get("reason"),
        "hint": hint(record),
    }
    shown = {label: clip(str(text), MOST_CHARACTERS) for label, text in parts.items() if text}
    if differences := details.get("diff"):
        shown["fields"] = "\n".join(field_differences(differences))
    indent = "\n" + " " * _LABEL_WIDTH
    lines = [_headline(record)]
    lines += [
        f"{label}:".ljust(_LABEL_WIDTH) + text.replace("\n", indent)
        for label, text in shown.items()
    ]
    return printable("\n".join(lines))


def _whereabouts(media: Media) -> str:
    """A path that can be opened. The name of a file outside the project isn't one."""
    path = PurePath(media.location)
    if path.is_absolute() and not path.as_posix().endswith(media.name):
        return media.location + media.label.removeprefix(media.name)
    return media.label


def expectation(task: Task) -> str:
    """The expected answer, or else the settings that the scorer goes by."""
    match task.expected:
        case [str(only)] if task.scoring.get("type") != "json":
            return only
    if task.expected is not None:
        return as_text(task.expected)
    settings = {key: value for key, value in task.scoring.items() if key != "type"}
    return as_json(settings) if settings else ""


def lettered_options(task: Task) -> list[str]:
    return [f"{a}. {option}" for a, option in zip(ascii_uppercase, task.options, strict=False)]


def hint(record: Record) -> str | None:
    return record.details.get("hint") or (_TRUNCATED if record.outcome == "truncated" else None)


def field_differences(differences: object, most: int = MOST_DIFFERENCES) -> Iterator[str]:
    if not isinstance(differences, list):  # a user's scorer may mean something else by `diff`
        differences = [differences]
    for difference in differences[:most]:
        yield _difference(difference) if isinstance(difference, dict) else as_text(difference)
    if len(differences) > most:
        yield f"and {len(differences) - most:,} more"


def _difference(difference: Mapping[str, Any]) -> str:
    path = difference.get("path") or "(the whole answer)"
    expected, got = (clip(as_json(difference.get(side)), 120) for side in ("expected", "got"))
    match difference.get("kind"):
        case "missing":
            return f"{path}: missing, expected {expected}"
        case "extra":
            return f"{path}: not expected, got {got}"
    return f"{path}: expected {expected}, got {got}"


def _headline(record: Record) -> str:
    headline = record.outcome if record.status == "ok" else record.status
    facts = []
    if record.status == "ok" and record.score is not None:
        facts.append(f"score {round(record.score, 4):g}")
    if record.repetition > 1:
        facts.append(f"repetition {record.repetition}")
    if record.attempt > 1:
        facts.append(f"after {record.attempt} attempts")
    return ", ".join([headline, *facts])

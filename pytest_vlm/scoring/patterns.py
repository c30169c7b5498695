"""Users' regular expressions, run against a clock."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from pytest_vlm.core.errors import Failure, TaskError
from pytest_vlm.scoring.text import quoted

if TYPE_CHECKING:
    from regex import Pattern

TIMEOUT_SECONDS = 1.0


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Pattern[str]:
    import regex

    if "\b" in pattern:
        raise TaskError(rf"the pattern {quoted(pattern)} holds a backspace: in JSON, write \\b")
    # The engine writes out each required repeat, in memory.
    repeats = 1
    for count in regex.findall(r"(?<=\))\{(\d+)", pattern):
        repeats *= max(int(count[:9]), 1)
    if repeats > 100_000 or regex.search(r"(?<!\\)\{\d{6}", pattern):
        raise TaskError(f"the pattern {quoted(pattern)} repeats too often: use + or a lower count")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, ValueError) as error:
        raise TaskError(f"the pattern {quoted(pattern)} is not valid: mend it ({error})") from None


def search(pattern: str, text: str) -> str | None:
    """The first match, if there is one."""
    try:
        match = compiled(pattern).search(text, timeout=TIMEOUT_SECONDS)
    except (TimeoutError, MemoryError):
        message = f"the pattern {quoted(pattern)} ran too long: avoid nested repeats like (a+)+"
        raise Failure("scoring_error", message) from None
    return match[0] if match else None

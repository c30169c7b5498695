"""What can go wrong: a refused input, or one failed attempt."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pytest_vlm.core.exchange import Reply

FailureKind = Literal[
    "input_error",
    "load_error",
    "out_of_memory",
    "generation_error",
    "scoring_error",
    "timeout",
    "auth_error",
    "rate_limit",
    "quota_exhausted",
    "connection_error",
    "server_error",
    "request_too_large",
    "bad_request",
    "broken_stream",
    "worker_crash",
    "uncertain",
]


class VlmError(Exception):
    """A mistake that the user can mend. Fronts print the message and no traceback."""

    exit_code = 1


class UsageError(VlmError):
    """A bad option, a bad configuration or a refused folder."""

    exit_code = 4


class TaskError(VlmError):
    """Bad tasks. Each problem is one line, `FILE:LINE: what and how to fix` once located."""

    exit_code = 2

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class Failure(VlmError):
    """One attempt failed. It becomes a record, and costs that task alone unless `fatal`."""

    def __init__(
        self,
        kind: FailureKind,
        message: str,
        *,
        transient: bool = False,
        fatal: bool = False,
        unreachable: bool = False,
        retry_after: float | None = None,
        reply: Reply | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.transient = transient  # worth another attempt
        self.fatal = fatal  # every further request to this candidate would fail too
        self.unreachable = unreachable  # no request got through, whatever it held
        self.retry_after = retry_after
        self.reply = reply  # what came, and was billed, before the failure


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = sorted(known)
    if nearest := get_close_matches(word.lower(), names, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"use one of: {', '.join(names)}" if names else "none is defined"


def missing_extra(extra: str, purpose: str) -> str:
    return (
        f"{purpose} needs the '{extra}' extra: "
        f'run `pip install ".[{extra}]"` in your clone of pytest-vlm'
    )

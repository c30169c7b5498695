"""review.jsonl: a person's verdicts, kept beside the records."""

from msgspec import Struct


class Verdict(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A grade for one candidate's answer, or a pick between two. A later one replaces it."""

    task_file: str
    task_id: str
    candidates: tuple[str, ...]
    """One for a grade, two for a pick."""
    repetition: int = 1
    grade: float | None = None
    """From 0 to 1."""
    winner: str | None = None
    """None in a pick means a tie."""


class Review(Struct, frozen=True):
    verdicts: tuple[Verdict, ...] = ()
    finished: bool = False
    """Until it is, nothing may show the verdicts by candidate."""

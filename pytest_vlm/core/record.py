"""A score, and the record of one attempt."""

from typing import Any, Literal

from msgspec import Struct

from pytest_vlm.core.errors import FailureKind
from pytest_vlm.core.exchange import CostSource, Frame, Timing
from pytest_vlm.core.task import task_key

Outcome = Literal[
    "error",
    "refused",
    "unscored",
    "correct",
    "truncated",
    "misformatted",
    "unparsed",
    "partial",
    "wrong",
]
Phase = Literal["measure", "warmup", "time_sample", "judge", "perturbed", "ask"]


class Score(Struct, frozen=True):
    """A scorer's verdict, from 0 to 1, or None for an unscored task.

    Summaries and reports read these keys of `details`, where a scorer sets them:

    - `answer`: what was read from the response, normalised, so that equal answers are equal
    - `reason`, `hint`: one sentence each, on why it missed and on what might mend the task
    - `json_valid`, `schema_valid`, `rules_valid`: booleans; the last two only if the task has any
    - `disqualified`: true for invalid JSON or a broken schema or critical rule; nothing lifts it
    - `fields`: {path such as `items[*].amount`: [matched, in the answer, expected]} leaf counts
    - `diff`: [{`path`, `kind` (missing, extra or wrong), `expected`, `got`}]
    - `box`: the answer's box, in pixels of the upright source picture
    """

    value: float | None
    outcome: Outcome | None = None
    """A scorer may leave this out: it then follows from the value and the reply."""
    details: dict[str, Any] = {}


class Record(Struct, frozen=True, kw_only=True):
    """One line of records.jsonl. What wasn't measured is None."""

    task_id: str
    task_file: str
    candidate: str
    """In the `judge` phase, the candidate whose answer was graded."""
    phase: Phase = "measure"
    perturbation: str | None = None
    repetition: int = 1
    attempt: int = 1
    """From 1. It is 0 where nothing was sent, because the candidate had been stopped."""
    final: bool = True
    status: Literal["ok"] | FailureKind = "ok"
    error: str | None = None
    response: str | None = None
    reasoning: str | None = None
    finish_reason: str | None = None
    score: float | None = None
    """0 for an error on a scored task, None on an unscored one; in the `judge` phase the grade."""
    outcome: Outcome = "unscored"
    details: dict[str, Any] = {}
    timing: Timing | None = None
    ttft_ms: float | None = None
    answer_ttft_ms: float | None = None
    latency_ms: float | None = None
    total_latency_ms: float | None = None
    preprocess_ms: float | None = None
    peak_memory_mib: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    cost_source: CostSource = "unknown"
    cached: bool = False
    """It came from the answer cache: its cost counts per item, but was not spent in this run."""
    provider: str | None = None
    pictures: int | None = None
    """How many images, pages and frames were shown."""
    frame: Frame | None = None
    started_at: float | None = None
    ended_at: float | None = None
    """Seconds since the epoch, as is `started_at`."""
    metadata: dict[str, Any] = {}

    @property
    def key(self) -> str:
        return task_key(self.task_file, self.task_id)

    @property
    def slot(self) -> "Slot":
        return Slot(
            self.task_file,
            self.task_id,
            self.candidate,
            self.phase,
            self.repetition,
            self.perturbation,
        )


class Slot(Struct, frozen=True):
    """A place in a run's grid. Of the attempts made for it, the last final one counts."""

    task_file: str
    task_id: str
    candidate: str
    phase: Phase = "measure"
    repetition: int = 1
    perturbation: str | None = None

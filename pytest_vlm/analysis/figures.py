"""What a summary says of one candidate. A figure with no data is None, never 0."""

from typing import Literal

from msgspec import Struct, field

from pytest_vlm.core.record import Outcome

Interval = tuple[float, float]
"""The low and high end of a 95% interval."""
TimedKind = Literal["isolated", "concurrent"]


class TagScore(Struct, kw_only=True):
    score: float
    score_ci: Interval
    tasks: int


class Percentiles(Struct, kw_only=True):
    """Times of one kind. A percentile that falls on a timeout is None, with `timeouts` above 0."""

    p50: float | None = None
    p95: float | None = None
    timing: TimedKind | None = None
    count: int = 0
    """Timeouts included."""
    timeouts: int = 0


class Spend(Struct, kw_only=True):
    """What was paid, in USD. Cached answers add nothing."""

    total_usd: float | None = None
    """None if any attempt's cost is unknown."""
    known_usd: float = 0.0
    unknown_attempts: int = 0
    by_source: dict[str, float] = {}
    """`actual` and `estimated`, where there is any."""
    by_purpose: dict[str, float] = {}
    """`measured`, `warmup`, `retry`, `judge`, `time_sample`, `perturbed`, `ask`, `skipped`."""


class Projection(Struct, kw_only=True):
    """What the whole run would take, from a `--vlm-sample` pilot."""

    tasks: int
    seconds: float | None
    cost_usd: float | None


class ErrorCause(Struct, kw_only=True):
    """Failures that say the same thing, so that it is printed once."""

    status: str
    message: str
    count: int
    tasks: list[str]
    """The keys of the first few."""
    candidates: list[str]


class JudgeFigures(Struct, kw_only=True):
    score: float | None
    """A failed grading and a disqualified answer count as 0."""
    score_ci: Interval | None
    error_rate: float | None
    """The share of gradings that failed."""
    tasks: int
    cost_usd: float | None
    ungraded: int = 0
    """Answers that still wait for a grade. The score leaves them out."""


class PerturbationLoss(Struct, kw_only=True):
    score: float
    clean_score: float
    """On the same tasks."""
    loss: float
    loss_ci: Interval
    tasks: int
    errors: int = 0


class CandidateSummary(Struct, kw_only=True):
    score: float | None = None
    score_ci: Interval | None = None
    tasks: int = 0
    """Tasks with a result, scored or not."""
    scored_tasks: int = 0
    items: int = 0
    """Results: tasks times repetitions. Outcomes and rates count these."""
    missing: int = 0
    """Items that were planned and have no result."""
    outcomes: dict[Outcome, int] = {}
    """Every outcome, also those that never came."""
    by_tag: dict[str, TagScore] = {}
    error_rate: float | None = None
    truncated_rate: float | None = None
    correct_rate: float | None = None

    latency_ms: Percentiles = field(default_factory=Percentiles)
    ttft_ms: Percentiles = field(default_factory=Percentiles)
    answer_ttft_ms: Percentiles = field(default_factory=Percentiles)
    tokens_per_second: float | None = None
    """Output tokens over the whole latency, of the attempts behind `latency_ms`."""
    items_per_second: float | None = None
    """Fresh answers over the time in which any request was in flight."""
    peak_memory_mib: float | None = None
    response_chars: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    """Means per answer, as are the two above."""
    score_per_second: float | None = None
    """The score over the median latency."""
    score_per_billion: float | None = None

    cost_per_item: float | None = None
    cost_source: Literal["actual", "estimated", "unknown"] = "unknown"
    """`estimated` if any part of `cost_per_item` is."""
    spend: Spend = field(default_factory=Spend)
    """For a replay, what was paid when the answers were recorded."""
    projection: Projection | None = None
    cached: int = 0
    retries: int = 0
    providers: dict[str, int] = {}
    """Answers by the provider that served them. More than one is a change of route."""

    json_valid: float | None = None
    schema_valid: float | None = None
    rules_valid: float | None = None
    field_f1: dict[str, float] = {}
    consistency: float | None = None
    judge: JudgeFigures | None = None
    perturbations: dict[str, PerturbationLoss] = {}
    answered_blank: list[str] = []
    """Keys of the tasks that it got right with the picture blanked."""
    metrics: dict[str, float | None] = {}
    """Users' own."""

    kind: str = ""
    mock: bool = False
    hardware: str | None = None
    """The candidate's label, else this machine if the model ran on it."""
    size_b: float | None = None
    load_seconds: float | None = None
    hints: list[str] = []

    eligible: bool = False
    """It can be recommended: a model, with a score, that failed no gate."""
    verdict: str = ""
    """One sentence on why it won or fell. It doesn't start with the candidate's name."""

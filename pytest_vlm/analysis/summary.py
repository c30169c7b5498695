"""summary.json. Tasks are named by their keys, `FILE::ID`."""

from typing import Literal

from msgspec import Struct, field

from pytest_vlm.analysis.figures import CandidateSummary, ErrorCause, Interval, Spend
from pytest_vlm.analysis.wording import listing

GateStatus = Literal["passed", "failed", "skipped"]


class GateResult(Struct, kw_only=True):
    """One gate, for one candidate."""

    name: str
    """Such as `score>=0.8[qwen3-vl]`."""
    gate: str
    """The expression, or `baseline`."""
    candidate: str
    status: GateStatus
    met: bool | None
    """None if not judged. Under `require="any"` an unmet gate may be skipped rather than failed."""
    value: float | None = None
    message: str
    """Its first line stands alone."""


class Comparison(Struct, kw_only=True):
    """Two candidates on the tasks that both answered. `a` scored at least as high as `b`."""

    a: str
    b: str
    tasks: int
    difference: float
    difference_ci: Interval
    a_wins: int
    b_wins: int
    p_value: float
    """Two-sided, and corrected for the number of comparisons."""
    significant: bool
    tasks_needed: int | None
    """About how many tasks in all would tell them apart. None if these do, or if they tie."""
    sentence: str


class Cascade(Struct, kw_only=True):
    """Ask `first`, and `fallback` only after an error or invalid JSON, schema or rules."""

    first: str
    fallback: str
    tasks: int
    score: float
    score_ci: Interval
    fallback_rate: float
    cost_per_item: float | None
    sentence: str


class Change(Struct, kw_only=True):
    """The score against the baseline's, over all paired tasks or those of one tag."""

    tag: str | None
    tasks: int
    before: float
    after: float
    lost: int
    won: int
    p_value: float
    """One-sided, before the correction for the number of tags."""
    regressed: bool = False


class LatencyChange(Struct, kw_only=True):
    before_ms: float | None = None
    after_ms: float | None = None
    """Medians, as is `before_ms`; None where not compared, or where most attempts timed out."""
    regressed: bool = False
    sentence: str


class Regression(Struct, kw_only=True):
    """One candidate against its counterpart in the baseline."""

    baseline_candidate: str
    changes: list[Change]
    """The overall one first. Empty if no task could be paired."""
    lost: list[str]
    won: list[str]
    added: list[str]
    changed: list[str]
    removed: list[str]
    latency: LatencyChange
    regressed: bool
    notes: list[str] = []

    def particulars(self) -> list[str]:
        """The lines that follow its figures."""
        lists = {
            "Lost": self.lost,
            "Won": self.won,
            "Added": self.added,
            "Changed": self.changed,
            "Removed or not run": self.removed,
        }
        named = (
            f"{how} ({len(keys):,}): {listing(keys, 20)}" for how, keys in lists.items() if keys
        )
        return [*named, self.latency.sentence, *self.notes]


class SuspectLabel(Struct, kw_only=True):
    """A task that every candidate missed with the same answer."""

    task: str
    answer: str


class Agreement(Struct, kw_only=True):
    rate: float
    verdicts: int


class ReviewedCandidate(Struct, kw_only=True):
    grade: float | None = None
    graded: int = 0
    wins: int = 0
    losses: int = 0
    ties: int = 0


class ReviewFigures(Struct, kw_only=True):
    """A person's verdicts. Until the review is finished, only their number is given."""

    finished: bool
    verdicts: int
    candidates: dict[str, ReviewedCandidate] = {}
    scorer_agreement: Agreement | None = None
    judge_agreement: Agreement | None = None


class Summary(Struct, kw_only=True):
    candidates: dict[str, CandidateSummary] = {}
    gates: list[GateResult] = []
    comparisons: list[Comparison] = []
    pareto: list[str] = []
    recommended: str | None = None
    verdict: str = ""
    """One sentence: which candidate to ship and why, or why none is named."""
    complete: bool = True
    tasks: int = 0
    cascades: list[Cascade] = []
    regressions: dict[str, Regression] = {}
    suspect_labels: list[SuspectLabel] = []
    errors: list[ErrorCause] = []
    """Across all candidates, the commonest first."""
    spend: Spend = field(default_factory=Spend)
    """Of the whole run. Replayed answers cost it nothing."""
    review: ReviewFigures | None = None
    notes: list[str] = []
    """What a reader must know before trusting the figures: mock, incomplete, a pilot..."""

    @property
    def passed(self) -> bool:
        """No gate failed."""
        return all(gate.status != "failed" for gate in self.gates)

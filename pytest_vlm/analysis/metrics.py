"""What can be gated, and in which units."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from pytest_vlm.analysis.figures import CandidateSummary, Percentiles
from pytest_vlm.analysis.timing import or_slowest
from pytest_vlm.analysis.wording import dollars, duration, memory
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.core.record import Record

UserMetrics = Mapping[str, Callable[[Sequence[Record]], float | None]]


@dataclass(frozen=True)
class Quantity:
    units: Mapping[str, float]
    """What each unit is in the first. "" is among them if none need be written."""
    show: Callable[[float], str]


SHARE = Quantity({"": 1, "%": 0.01}, "{:.3f}".format)
NUMBER = Quantity({"": 1, "%": 0.01}, "{:.4g}".format)
TIME = Quantity({"ms": 1, "s": 1000, "min": 60_000}, duration)
SIZE = Quantity({"MiB": 1, "GiB": 1024, "MB": 1e6 / 2**20, "GB": 1e9 / 2**20}, memory)
MONEY = Quantity({"": 1, "USD": 1}, dollars)


@dataclass(frozen=True)
class Metric:
    quantity: Quantity
    read: Callable[[CandidateSummary, str], float | None]
    """Given the figures, and what stands in the gate's brackets."""
    lacking: str = "the metric gave no value"
    """Why there might be no data."""
    takes: str | None = None
    """What its brackets must hold, where that isn't a tag."""
    times: Callable[[CandidateSummary], Percentiles] | None = None
    graded: bool = False
    """It is known only once the judge has graded every answer."""


def _figure(quantity: Quantity, name: str, lacking: str) -> Metric:
    return Metric(quantity, lambda figures, _: getattr(figures, name), lacking)


def _time(name: str, rank: str) -> Metric:
    times = attrgetter(name)
    return Metric(
        TIME,
        lambda figures, _: or_slowest(getattr(times(figures), rank), times(figures)),
        "no attempt has this time (reused work isn't timed: with --vlm-fast, add "
        "--vlm-time-sample=N)",
        times=times,
    )


def _judged(quantity: Quantity, name: str) -> Metric:
    lacking = "no judge reported it (see --vlm-judge; a cost needs the judge's `price`)"
    return Metric(
        quantity, lambda figures, _: getattr(figures.judge, name, None), lacking, graded=True
    )


_UNSCORED = "no task was scored"
_UNANSWERED = "nothing was answered"
METRICS: dict[str, Metric] = {
    "score": _figure(SHARE, "score", _UNSCORED),
    "score_low": Metric(SHARE, lambda its, _: its.score_ci[0] if its.score_ci else None, _UNSCORED),
    "correct_rate": _figure(SHARE, "correct_rate", _UNSCORED),
    "error_rate": _figure(SHARE, "error_rate", "nothing was asked"),
    "truncated_rate": _figure(SHARE, "truncated_rate", _UNANSWERED),
    **{
        f"{name}_{rank}": _time(f"{name}_ms", rank)
        for name in ("latency", "ttft", "answer_ttft")
        for rank in ("p50", "p95")
    },
    "tokens_per_second": _figure(NUMBER, "tokens_per_second", "no timed answer has a token count"),
    "items_per_second": _figure(NUMBER, "items_per_second", "nothing was answered afresh"),
    "memory_peak": _figure(SIZE, "peak_memory_mib", "memory is measured for local models only"),
    "cost_per_item": _figure(MONEY, "cost_per_item", "the cost is unknown (set a `price`)"),
    "json_valid": _figure(SHARE, "json_valid", "no task asks for JSON"),
    "schema_valid": _figure(SHARE, "schema_valid", "no task has a schema"),
    "rules_valid": _figure(SHARE, "rules_valid", "no task has rules"),
    "field_f1": Metric(
        SHARE,
        lambda figures, path: figures.field_f1.get(path),
        "no task expects JSON fields",
        takes="field",
    ),
    "consistency": _figure(SHARE, "consistency", "it needs --vlm-repetitions=2 or more"),
    "judge_score": _judged(SHARE, "score"),
    "judge_error_rate": _judged(SHARE, "error_rate"),
    "judge_cost": _judged(MONEY, "cost_usd"),
    "perturbation_loss": Metric(
        SHARE,
        lambda figures, name: getattr(figures.perturbations.get(name), "loss", None),
        "no task was asked with that --vlm-perturb",
        takes="perturbation",
    ),
}


def user_metrics(hooks: Hooks) -> UserMetrics:
    """By name. Of two plugins that use one name, the one called first wins."""
    offers = reversed(hooks.pytest_vlm_metrics())
    return dict(sorted({name: how for offer in offers for name, how in offer.items()}.items()))

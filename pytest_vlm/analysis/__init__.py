"""Records to a summary: intervals, gates and a decision, as pure functions of a run."""

from pytest_vlm.analysis.baseline import load_baseline
from pytest_vlm.analysis.figures import CandidateSummary, Percentiles, Spend
from pytest_vlm.analysis.formal import formal_problems
from pytest_vlm.analysis.gate_syntax import check_gates, judges_errors
from pytest_vlm.analysis.summarize import summarize
from pytest_vlm.analysis.summary import Comparison, GateResult, Summary
from pytest_vlm.analysis.timing import timed_records

__all__ = [
    "CandidateSummary",
    "Comparison",
    "GateResult",
    "Percentiles",
    "Spend",
    "Summary",
    "check_gates",
    "formal_problems",
    "judges_errors",
    "load_baseline",
    "summarize",
    "timed_records",
]

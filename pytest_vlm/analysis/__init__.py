"""Records to a summary: intervals, gates and a decision, as pure functions of a run."""

from pytest_vlm.analysis.figures import CandidateSummary, Percentiles, Spend
from pytest_vlm.analysis.summary import Comparison, GateResult, Summary

__all__ = ["CandidateSummary", "Comparison", "GateResult", "Percentiles", "Spend", "Summary"]

"""Users' metrics from a run's summary.json, for where their code isn't loaded.

Only pytest reads conftest.py, and a run folder may be reported far from its project.
"""

from operator import attrgetter
from pathlib import Path

import msgspec

from pytest_vlm.analysis.figures import CandidateSummary
from pytest_vlm.analysis.gate_syntax import parse_gate
from pytest_vlm.analysis.gates import BASELINE
from pytest_vlm.analysis.summary import Summary
from pytest_vlm.records.layout import SUMMARY

_EVIDENCE = attrgetter("outcomes", "score", "response_chars", "latency_ms")
"""Where these are as they were, so are the records that a metric was given."""


def stored_summary(folder: Path | None) -> Summary:
    """Empty if there is none that can be read."""
    try:
        content = (folder / SUMMARY).read_bytes() if folder else b"{}"
        return msgspec.json.decode(content, type=Summary)
    except (OSError, ValueError):
        return Summary()


def kept_metrics(
    stored: Summary, name: str, overall: CandidateSummary, tag: str | None
) -> dict[str, float | None]:
    """What they were for this candidate, unless its records have changed since."""
    before = stored.candidates.get(name)
    if not before or _EVIDENCE(before) != _EVIDENCE(overall):
        return {}
    if tag is None:
        return before.metrics
    gates = ((parse_gate(its.gate), its) for its in stored.gates if its.gate != BASELINE)
    return {
        gate.name: result.value
        for gate, result in gates
        if result.candidate == name and gate.tag == tag and gate.name in before.metrics
    }

"""The summary of a run that is read back, for the commands and Studio alike."""

from pytest_vlm.analysis import Summary, summarize
from pytest_vlm.analysis.gate_syntax import require_metrics
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.records import Run, integrity_problems


def checked_summary(run: Run, hooks: Hooks) -> Summary:
    """It notes an edited folder, and refuses a gate whose metric isn't loaded."""
    summary = summarize(run, hooks)
    require_metrics(run.manifest.options.gates, summary)
    if run.path and (edits := integrity_problems(run.path)):
        summary.notes.append(f"This run was changed after it was written ({edits[0]}).")
    return summary

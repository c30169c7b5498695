"""What measure mode adds to the latency that it measures."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from benchmarks.local.rig import Line, run_loop, run_ours, same_texts
from benchmarks.rows import Row

TARGET = "within 3% of the plain loop's"


def overhead(work: str, lines: Sequence[Line], model: Path, max_tokens: int) -> Row:
    """The first line is the loop's warm-up. Our two runs lie between its two, so drift cancels."""
    loops = [run_loop(lines, model, max_tokens)]
    ours = [run_ours(lines[1:], f"hf:{model}", f"--vlm-max-tokens={max_tokens}") for _ in range(2)]
    loops.append(run_loop(lines, model, max_tokens))
    mine = [statistics.mean(r.latency_ms / 1000 for r in run.records) for run in ours]
    theirs = [statistics.mean(run.answers[n["id"]]["latency"] for n in lines[1:]) for run in loops]
    added = sum(mine) / sum(theirs) - 1
    # Random weights mostly choose tokens that have no text, and silence proves no agreement.
    same, compared = same_texts(ours[0].texts, {n: t for n, t in loops[0].texts.items() if t})
    measured = "{:+.1%}: {:.2f} and {:.2f} s against {:.2f} and {:.2f} s".format(
        added, *mine, *theirs
    )
    if compared:
        measured += f"; {same} of {compared} answers word for word"
    return Row(work, TARGET, measured, abs(added) <= 0.03 and same == compared)

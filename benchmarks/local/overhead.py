"""What measure mode adds to the latency that it measures."""

import json
import statistics
from collections.abc import Sequence
from pathlib import Path

from benchmarks.local.rig import Line, loop_command, new_folder, run_ours, same_texts
from benchmarks.local.turns import LOOP_VARIABLE
from benchmarks.rows import Row

ROOT = Path(__file__).parents[2]


def overhead(work: str, lines: Sequence[Line], model: Path, max_tokens: int) -> Row:
    answers = new_folder() / "answers.json"
    ours = run_ours(
        lines,
        f"hf:{model}",
        f"--vlm-max-tokens={max_tokens}",
        *("-o", f"pythonpath={ROOT.as_posix()}", "-p", "benchmarks.local.turns"),
        environment={LOOP_VARIABLE: json.dumps(loop_command(model, "-", max_tokens, answers))},
    )
    loop = json.loads(answers.read_bytes())
    added = [r.latency_ms / 1000 / loop[r.task_id]["latency"] - 1 for r in ours.records]
    low, middle, high = statistics.quantiles(added)
    measured = f"{middle:+.1%} (the middle half of {len(added)} tasks: {low:+.1%} to {high:+.1%})"
    # Random weights mostly choose tokens that have no text, and silence proves no agreement.
    spoken = {name: answer["text"] for name, answer in loop.items() if answer["text"]}
    same, compared = same_texts(ours.texts, spoken)
    if compared:
        measured += f"; {same} of {compared} answers word for word"
    return Row(
        work, "within 3% of the plain loop's", measured, abs(middle) <= 0.03 and same == compared
    )

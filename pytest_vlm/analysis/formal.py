"""The protocol that a result must follow to be published as a formal one."""

from collections import Counter

from pytest_vlm.analysis.wording import count
from pytest_vlm.records import Run

WARMUPS = 1
REPETITIONS = 3


def formal_problems(run: Run) -> list[str]:
    """Why this isn't a complete grid of one warm-up and three isolated repetitions, if it isn't."""
    manifest, options = run.manifest, run.manifest.options
    problems = []
    if not manifest.complete or manifest.stopped or run.missing():
        problems.append("the run is incomplete: finish it with --vlm-resume")
    if manifest.subset or options.sample or any(manifest.unselected.values()):
        problems.append("it covers only some of its tasks: ask every candidate every task")
    if not run.tasks:
        problems.append("it has no tasks")
    if options.repetitions != REPETITIONS:
        problems.append(
            f"it has {count(options.repetitions, 'repetition')}: "
            f"run with --vlm-repetitions={REPETITIONS}"
        )
    warmed = {r.candidate for r in run.records if r.phase == "warmup" and r.status == "ok"}
    measured = [record for record in run.counted.values() if record.phase == "measure"]
    errors = Counter(r.candidate for r in measured if r.status != "ok")
    shared = Counter(r.candidate for r in measured if r.status == "ok" and r.timing != "isolated")
    for name, entry in manifest.candidates.items():
        if entry.kind in ("mock", "replay"):
            problems.append(f"{name} is a {entry.kind}, not a model that was run")
            continue
        if not entry.identity:
            problems.append(f"{name} isn't pinned: use local weights, or set its `version`")
        if options.warmups != WARMUPS or name not in warmed:
            problems.append(f"{name} didn't have one warm-up: run with --vlm-warmup={WARMUPS}")
        if shared[name]:
            problems.append(
                f"{name} has {count(shared[name], 'answer')} not timed in isolation: "
                "run without --vlm-fast, --vlm-concurrency and -n"
            )
        if errors[name]:
            problems.append(
                f"{name} has {count(errors[name], 'error')}: "
                "run them again with --vlm-resume --vlm-retry-errors"
            )
    return problems

"""A run against its baseline: is there a loss beyond noise?"""

from collections import defaultdict
from collections.abc import Mapping
from math import fsum, inf

from pytest_vlm.analysis.answers import Answers
from pytest_vlm.analysis.baseline import Baseline, task_latencies
from pytest_vlm.analysis.intervals import grouped
from pytest_vlm.analysis.pairing import Fingerprint, fingerprints, pair_tasks
from pytest_vlm.analysis.significance import SignFlips, thresholds
from pytest_vlm.analysis.summary import Change, LatencyChange, Regression
from pytest_vlm.analysis.timing import finite, percentile, timed_concurrency, timed_on
from pytest_vlm.analysis.wording import count, duration
from pytest_vlm.core.task import Task
from pytest_vlm.records import Run

FEWEST_GROUPS = 6
"""With fewer, not even the loss of every group would be beyond chance."""
FEWEST_TO_FAIL = 5
FEWEST_WIPED_OUT = 3
SLOWER_BY_FACTOR = 1.5
SLOWER_BY_MS = 50.0
_LATENCY_ALPHA = 0.005


def regressions(
    run: Run, baseline: Baseline, answers: Mapping[str, Answers]
) -> dict[str, Regression]:
    """For each candidate that has a counterpart in the baseline."""
    now = fingerprints(run)
    before = {task.key: Fingerprint(task.subject, task.question) for task in baseline.tasks}
    pairs = pair_tasks(now, before)
    # Another picture or expected answer is another task, whatever its id.
    alike = {key: old for key, old in pairs.items() if now[key].subject == before[old].subject}
    lone = len(answers) == len(baseline.candidates) == 1
    found = {}
    for name, its in answers.items():
        earlier = next(iter(baseline.candidates)) if lone else name
        if earlier not in baseline.candidates:
            continue
        old = {task.key: task.scores[earlier] for task in baseline.tasks if earlier in task.scores}
        scores = {
            key: (old[alike[key]], round(score, 6))
            for key, score in its.scores.items()
            if alike.get(key) in old
        }
        asked = {pairs.get(record.key) for record in its.measured}
        changes, notes = score_changes(scores, run.tasks)
        latency = _latency_change(its, baseline, earlier, alike)
        found[name] = Regression(
            baseline_candidate=earlier,
            changes=changes,
            lost=[key for key, (was, score) in scores.items() if score < was],
            won=[key for key, (was, score) in scores.items() if score > was],
            added=[key for key in now if key not in pairs],
            changed=[key for key in now if key in pairs and now[key] != before[pairs[key]]],
            removed=[key for key in before if key not in asked],
            latency=latency,
            regressed=latency.regressed or any(change.regressed for change in changes),
            notes=notes,
        )
    return found


def score_changes(
    scores: Mapping[str, tuple[float, float]], tasks: Mapping[str, Task]
) -> tuple[list[Change], list[str]]:
    """The change overall and in each tag, from each task's score before and after; and notes."""
    if not scores:
        return [], []
    scopes: dict[str | None, list[str]] = defaultdict(list, {None: list(scores)})
    for key in scores:
        for tag in dict.fromkeys(tasks[key].tags):
            scopes[tag].append(key)
    groups = len({tasks[key].group for key in scores})
    notes = []
    if len(scores) < FEWEST_TO_FAIL:
        loss = "No loss" if len(scores) < FEWEST_WIPED_OUT else "No loss short of every mark"
        notes.append(f"{loss} on just {count(len(scores), 'task')} can be told from noise.")
    elif groups < min(FEWEST_GROUPS, len(scores)):
        notes.append(f"With only {count(groups, 'media group')}, each task counted on its own.")

    def test(keys: list[str]) -> SignFlips:
        losses = {key: scores[key][0] - scores[key][1] for key in keys}
        alone = groups < FEWEST_GROUPS
        return SignFlips([[loss] for loss in losses.values()] if alone else grouped(losses, tasks))

    tests = {scope: test(keys) for scope, keys in scopes.items()}
    # A tag that every task has is the whole suite again, not one more test.
    parts = sorted(tag for tag, keys in scopes.items() if tag and len(keys) < len(scores))
    for_suite, for_tag = thresholds(tests[None], [tests[tag] for tag in parts])
    changes = []
    for scope in (None, *parts):
        pairs, p_value = [scores[key] for key in scopes[scope]], tests[scope].p_value()
        if scope is None and len(pairs) < FEWEST_TO_FAIL and set(pairs) == {(1, 0)}:
            # Chance makes a task right and then wrong one time in four at most.
            p_value = 0.25 ** len(pairs)
        changes.append(
            Change(
                tag=scope,
                tasks=len(pairs),
                before=fsum(was for was, _ in pairs) / len(pairs),
                after=fsum(score for _, score in pairs) / len(pairs),
                lost=sum(score < was for was, score in pairs),
                won=sum(score > was for was, score in pairs),
                p_value=p_value,
                regressed=p_value <= (for_tag if scope else for_suite),
            )
        )
    notes += [
        f"{'The suite' if it.tag is None else f'The tag {it.tag}'} lost {it.lost:,} tasks and won "
        f"none, but on {count(len(tests[it.tag].totals), 'media group')}: too few to tell from "
        "noise. A floor on its score would catch this."
        for it in changes
        if not it.regressed and not it.won and it.lost >= FEWEST_TO_FAIL > len(tests[it.tag].totals)
    ]
    return changes, notes


def _latency_change(
    answers: Answers, baseline: Baseline, earlier: str, pairs: Mapping[str, str]
) -> LatencyChange:
    then = baseline.candidates[earlier]
    kind, now = task_latencies(answers)
    hardware = timed_on(answers.run.manifest, answers.name)
    old = {
        task.key: inf if time == "timeout" else time
        for task, time in zip(baseline.tasks, then.latency_ms, strict=False)
        if time is not None
    }
    times = [(old[pairs[key]], time) for key, time in now.items() if pairs.get(key) in old]
    unlike = None
    if not times:
        unlike = "no task was timed in both runs"
    elif kind != then.timing:
        unlike = f"the timing was {then.timing} then and is {kind} now"
    elif (at_once := timed_concurrency(answers, kind)) != then.concurrency:
        unlike = (
            f"the concurrency was {then.concurrency or 'unknown'} then "
            f"and is {at_once or 'unknown'} now"
        )
    elif hardware is None or then.hardware is None:
        unlike = "the hardware is unknown (give the candidate a `hardware` label)"
    elif hardware != then.hardware:
        unlike = f"the hardware was {then.hardware} then and is {hardware} now"
    if unlike:
        return LatencyChange(sentence=f"Latency was not compared: {unlike}.")

    before, after = (percentile(sorted(side), 0.5) for side in zip(*times, strict=True))
    slower = SignFlips([[(time > was) - (time < was)] for was, time in times])
    regressed = (
        after > max(before * SLOWER_BY_FACTOR, before + SLOWER_BY_MS)
        and slower.p_value() <= _LATENCY_ALPHA
    )
    was, now_is = ("a timeout" if time == inf else duration(time) for time in (before, after))
    return LatencyChange(
        before_ms=finite(before),
        after_ms=finite(after),
        regressed=regressed,
        sentence=f"Median latency went from {was} to {now_is} "
        f"({kind}, {count(len(times), 'task')}).",
    )

"""Why a score is low, where the model isn't to blame: errors, settings and wrong labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from pytest_vlm.analysis.answers import Answers, answer_of
from pytest_vlm.analysis.figures import CandidateSummary, ErrorCause
from pytest_vlm.analysis.summary import SuspectLabel
from pytest_vlm.analysis.wording import count
from pytest_vlm.core.record import Outcome, Record

_EXAMPLES = 5
_SAY_THE_FORM = "Say in the prompt what form it should take."
_WORD = re.compile(r"\w+")


def error_causes(candidates: Collection[Answers]) -> list[ErrorCause]:
    alike: dict[tuple[str, str, str], list[Record]] = defaultdict(list)
    for answers in candidates:
        for record in answers.counted:
            if record.status != "ok" and record.phase in ("measure", "judge"):
                alike[record.phase, record.status, _gist(record.error or "")].append(record)
    causes = [
        ErrorCause(
            status=status,
            message=("while judging: " if phase == "judge" else "") + (records[0].error or status),
            count=len(records),
            tasks=list(dict.fromkeys(record.key for record in records))[:_EXAMPLES],
            candidates=list(dict.fromkeys(record.candidate for record in records)),
        )
        for (phase, status, _), records in alike.items()
    ]
    return sorted(causes, key=lambda cause: -cause.count)


def _gist(message: str) -> str:
    """Without what differs between requests, such as ids and times. An HTTP status stays."""

    def masked(word: re.Match[str]) -> str:
        is_status = message.endswith("HTTP ", 0, word.start())
        return word[0] if is_status or word[0].isalpha() else "#"

    return _WORD.sub(masked, message[:500])


def hints(answers: Answers, figures: CandidateSummary) -> list[str]:
    found = []
    outcomes = figures.outcomes
    if cut := outcomes["truncated"]:
        found.append(f"The token limit cut off {count(cut, 'answer')}: raise --vlm-max-tokens.")
    if wordy := outcomes["misformatted"]:
        found.append(
            f"{count(wordy, 'response')} held the expected answer among other words: "
            "ask for the answer alone, or score by keywords."
        )
    if outcomes["unparsed"] > 1:
        remedies = _scorers_hints(answers, "unparsed") or [(_SAY_THE_FORM, 0)]
        found.append(
            f"No single answer could be read from {count(outcomes['unparsed'], 'response')}. "
            f"{remedies[0][0]}"
        )
    if late := sum(record.status == "timeout" for record in answers.measured):
        found.append(f"{count(late, 'request')} timed out: --vlm-timeout sets the limit.")
    if len(figures.providers) > 1:
        routes = ", ".join(f"{name} ({served:,})" for name, served in figures.providers.items())
        found.append(f"The route changed between providers: {routes}. Pin one in provider_order.")
    if blind := len(figures.answered_blank):
        found.append(
            f"It got {blind:,} of {count(figures.perturbations['blank'].tasks, 'task')} right "
            "with the picture blanked: those don't show that it sees."
        )
    found += [
        f"{count(times, 'answer')}: {hint}"
        for hint, times in _scorers_hints(answers, "wrong", "partial")
        if times > 1
    ]
    return found


def _scorers_hints(answers: Answers, *outcomes: Outcome) -> list[tuple[str, int]]:
    """The two that were given most often with these outcomes."""
    given = (r.details.get("hint") for r in answers.measured if r.outcome in outcomes)
    return Counter(hint for hint in given if isinstance(hint, str)).most_common(2)


def suspect_labels(candidates: Collection[Answers]) -> list[SuspectLabel]:
    """Tasks that every model, of two or more, missed with one and the same answer."""
    models = [answers for answers in candidates if answers.entry.kind != "mock"]
    if len(models) < 2:
        return []
    by_task: dict[str, list[Record]] = defaultdict(list)
    for answers in models:
        for record in answers.measured:
            by_task[record.key].append(record)
    suspects = []
    for key, records in by_task.items():
        missed = all(record.outcome in ("wrong", "partial") for record in records)
        if not missed or models[0].run.tasks[key].scoring.get("type") == "description":
            continue
        answer, *others = {answer_of(record) for record in records}
        if answer and not others and len({record.candidate for record in records}) > 1:
            suspects.append(SuspectLabel(task=key, answer=answer))
    return suspects

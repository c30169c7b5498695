"""anls: DocVQA's normalised Levenshtein similarity, which forgives slips in reading."""

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import expected_texts
from pytest_vlm.scoring.settings import TextScorer
from pytest_vlm.scoring.text import quoted


class Anls(TextScorer):
    def score(self, task: Task, reply: Reply) -> Score:
        answer = _lowered(reply.text)
        value, nearest = max(
            (_similarity(answer, _lowered(text)), text) for text in expected_texts(task)
        )
        details = {"answer": answer, "nearest": nearest}
        if value < 1:
            share = f"{1 - value:.0%}" if value else "half or more"
            details["reason"] = f"The answer differs from {quoted(nearest)} in {share} of it."
        return Score(value, details=details)


def _lowered(text: str) -> str:
    return " ".join(text.lower().split())


def _similarity(answer: str, expected: str) -> float:
    from rapidfuzz.distance import Levenshtein

    length = max(len(answer), len(expected))
    edits = Levenshtein.distance(answer, expected, score_cutoff=length // 2)
    return 1 - edits / length if 2 * edits < length else 0.0

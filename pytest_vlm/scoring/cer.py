"""cer: 1 less the character error rate, for transcription."""

from typing import Any

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import expected_texts
from pytest_vlm.scoring.settings import TextScorer
from pytest_vlm.scoring.text import composed


class Cer(TextScorer):
    def score(self, task: Task, reply: Reply) -> Score:
        from rapidfuzz.distance import Levenshtein

        answer = _characters(reply.text)
        rate, edits, length = min(
            (edits / len(text), edits, len(text))
            for text in map(_characters, expected_texts(task))
            for edits in [Levenshtein.distance(answer, text, score_cutoff=len(text) - 1)]
        )
        details: dict[str, Any] = {"answer": answer, "characters": length}
        if rate >= 1:
            details["reason"] = f"The answer needs {length} edits or more, for {length} characters."
        elif edits:
            details["edits"] = edits
            details["reason"] = f"Of {length} characters, the answer gets {edits} wrong."
        return Score(1 - rate, details=details)


def _characters(text: str) -> str:
    """An accent or a line end is the same character, however it is encoded."""
    return composed(text.strip().replace("\r\n", "\n"), "NFC")

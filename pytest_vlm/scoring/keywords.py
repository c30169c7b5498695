"""keywords: the share of the expected phrases that the response holds."""

from typing import Any

from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import expected_texts
from pytest_vlm.scoring.settings import TextScorer
from pytest_vlm.scoring.text import fold, holds, quoted


class Keywords(TextScorer):
    def ideal_response(self, task: Task, frame: Frame | None = None) -> str:
        return "\n".join(expected_texts(task))

    def score(self, task: Task, reply: Reply) -> Score:
        response = fold(reply.text)
        phrases = expected_texts(task)
        return share_found(phrases, [holds(response, fold(phrase)) for phrase in phrases])


def share_found(names: list[str], hits: list[bool], lacks: str = "The response lacks") -> Score:
    found = [name for name, hit in zip(names, hits, strict=True) if hit]
    missing = [name for name, hit in zip(names, hits, strict=True) if not hit]
    details: dict[str, Any] = {"found": found, "missing": missing}
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        details["reason"] = f"{lacks} {', '.join(map(quoted, missing[:5]))}{more}."
    return Score(len(found) / len(names), details=details)

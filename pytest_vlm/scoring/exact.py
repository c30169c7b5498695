"""exact: the answer is one of the expected texts, form aside."""

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.answers import declared
from pytest_vlm.scoring.base import expected_texts, unparsed
from pytest_vlm.scoring.settings import TextScorer
from pytest_vlm.scoring.text import fold, holds, normalise, quoted


class Exact(TextScorer):
    def score(self, task: Task, reply: Reply) -> Score:
        accepted = [normalise(text) for text in expected_texts(task)]
        # The text in a picture may itself read "Answer: 42".
        if (whole := normalise(reply.text)) in accepted:
            return Score(1.0, details={"answer": whole})
        answer = normalise(declared(reply.text))
        if answer in accepted:
            return Score(1.0, details={"answer": answer})
        response = fold(reply.text)
        if any(holds(response, text) for text in accepted):
            details = {
                "answer": answer,
                "reason": "The expected answer is in the response, among other words.",
                "hint": "Ask for the answer alone, or score with `keywords`.",
            }
            return Score(0.0, "misformatted", details)
        if not answer:
            return unparsed("The response declares an answer, but gives none.")
        reason = f"The answer is {quoted(answer)}, not {quoted(accepted[0])}."
        return Score(0.0, details={"answer": answer, "reason": reason})

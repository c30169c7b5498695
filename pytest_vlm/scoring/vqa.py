"""vqa: VQAv2's soft accuracy against the answers of several people."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.record import Score
from pytest_vlm.core.task import Task
from pytest_vlm.scoring.base import expected_texts
from pytest_vlm.scoring.settings import TextScorer
from pytest_vlm.scoring.text import quoted

_PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
_GROUPED = re.compile(r"\d,\d")
_FULL_STOP = re.compile(r"\.(?!\d)")
_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DIGITS = {"none": "0"} | {word: str(value) for value, word in enumerate(_COUNTS)}
# As in VQAv2, "dont" is "don't", but "its", "were" and "well" are words of their own.
_CONTRACTION = re.compile(
    r"(?:ai|are|ca|could|did|does|do|had|has|have|is|might|must|need|ought|sha|should|was|were|wo"
    r"|would)n'?t(?:'?ve)?"
    r"|(?:could|might|must|not|should|would|we|what|where|who|they|you)'?ve"
    r"|(?:he|how|it|somebody|someone|something|there|they|where|who|you)'?d(?:'?ve)?"
    r"|(?:how|it|somebody|someone|something|they|what|who|why|you)'?ll"
    r"|(?:he|how|somebody|someone|that|there|what|when|where|who|why)'?s"
    r"|(?:there|they|what|why|you)'?re|ma'?am|o'?clock|y'?all"
)


class Vqa(TextScorer):
    def ideal_response(self, task: Task, frame: Frame | None = None) -> str:
        texts = expected_texts(task)
        votes = Counter(map(_reference, texts))
        return max(texts, key=lambda text: votes[_reference(text)])

    def score(self, task: Task, reply: Reply) -> Score:
        references = [_reference(text) for text in expected_texts(task)]
        answer = _normalised(reply.text)
        agree, total = references.count(answer), len(references)
        details: dict[str, Any] = {"answer": answer, "agree": agree}
        if agree == total:
            return Score(1.0, details=details)
        # The mean over each way to leave one answer out, of min(1, those that agree / 3).
        enough = max(min(3, total - 1), 1)
        credit = agree * min(agree - 1, enough) + (total - agree) * min(agree, enough)
        if credit < total * enough:
            details["reason"] = f"{agree} of the {total} expected answers are {quoted(answer)}."
        return Score(credit / (total * enough), details=details)


def _normalised(text: str) -> str:
    text = original = " ".join(text.lower().split())
    grouped = _GROUPED.search(text)
    for mark in _PUNCTUATION:
        if mark in original:
            drop = grouped or f"{mark} " in original or f" {mark}" in original
            text = text.replace(mark, "" if drop else " ")
    words = [_DIGITS.get(word, word) for word in _FULL_STOP.sub("", text).split()]
    kept = [word for word in words if word not in ("a", "an", "the")] or words
    kept = [w.replace("'", "") if "'" in w and _CONTRACTION.fullmatch(w) else w for w in kept]
    return " ".join(kept) or original


_reference = lru_cache(maxsize=4096)(_normalised)

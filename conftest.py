"""A user's hook at work: a metric of one's own, shown in summaries and open to gates.

pytest --vlm-backend=smolvlm2 tasks/ --vlm-gate="words_per_answer<=20"
"""

from statistics import fmean


def pytest_vlm_metrics():
    return {"words_per_answer": words_per_answer}


def words_per_answer(records):
    answers = [record.response for record in records if record.response is not None]
    return fmean(len(answer.split()) for answer in answers) if answers else None

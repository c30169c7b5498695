"""The same tasks for inspect-ai, in its own environment. As a script, prints a log's answers."""

import json
import sys
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log_sample_summaries
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText
from inspect_ai.scorer import match


@task
def pictures(file: str) -> Task:
    samples = []
    for line in map(json.loads, Path(file).read_bytes().splitlines()):
        picture = ContentImage(image=str(Path(file).parent / line["media"]))
        message = ChatMessageUser(content=[picture, ContentText(text=line["prompt"])])
        samples.append(Sample([message], target=line["expected"], id=line["id"]))
    return Task(samples, scorer=match("exact"))


if __name__ == "__main__":
    samples = read_eval_log_sample_summaries(sys.argv[1])
    print(json.dumps({sample.id: sample.scores["match"].answer for sample in samples}))

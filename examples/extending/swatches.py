"""Reading a colour from a picture: a scorer, a backend, a metric and a report section."""

import asyncio
import math
import re
from collections.abc import Sequence

from PIL import ImageColor

from pytest_vlm import Backend, Record, Reply, Request, Score, Section, Stopwatch, Task

FAR = 100  # the distance in RGB at which a colour scores 0
NEAR = 10  # and within which it scores 1


def score_colour(task: Task, reply: Reply) -> Score:
    codes = set(re.findall(r"#[0-9a-f]{6}\b", reply.text.lower()))
    if len(codes) != 1:
        return Score(0.0, "unparsed", {"reason": "the response holds no single #rrggbb"})
    code = codes.pop()
    distance = math.dist(ImageColor.getrgb(code), ImageColor.getrgb(task.expected))
    value = min(1.0, max(0.0, (FAR - distance) / (FAR - NEAR)))
    return Score(value, details={"answer": code, "distance": round(distance, 1)})


class CommonestPixel(Backend):
    """No model at all: a floor for models to beat."""

    async def generate(self, request: Request, watch: Stopwatch) -> Reply:
        # Other requests are timed on this event loop, so work goes to a thread.
        return Reply(await asyncio.to_thread(self.look, request))

    def look(self, request: Request) -> str:
        image = request.images[0]
        _, (red, green, blue) = max(image.getcolors(image.width * image.height))
        return f"#{red:02x}{green:02x}{blue:02x}"


def worst_distance(records: Sequence[Record]) -> float | None:
    """None, which fails a gate, unless every answer was read."""
    distances = [record.details.get("distance") for record in records]
    return None if not distances or None in distances else max(distances)


def pytest_vlm_scorers():
    return {"colour": score_colour}


def pytest_vlm_backend(candidate, context):
    return CommonestPixel(candidate, context) if candidate.backend == "commonest-pixel" else None


def pytest_vlm_metrics():
    return {"worst_distance": worst_distance}


def pytest_vlm_report_sections(run, summary):
    rows = [
        (record.candidate, record.task_id, record.details["answer"], record.details["distance"])
        for record in run.counted.values()
        if record.phase == "measure" and "distance" in record.details
    ]
    rows.sort(key=lambda row: (-row[-1], row))
    columns = ("Candidate", "Task", "Answer", "Distance")
    return [Section("Furthest colours", "Distances are in RGB.", columns, rows[:10])]

"""A task as one candidate is asked it."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from pytest_vlm.backends.base import Backend
from pytest_vlm.core.exchange import Frame, Reply, Request
from pytest_vlm.core.options import Options
from pytest_vlm.core.record import Score, Slot
from pytest_vlm.core.task import Task
from pytest_vlm.media import MediaStore

WARMUP_PROMPT = "This is a warm-up. Name one thing that you see."
WARMUP_TOKENS = 16


class Question(Struct, frozen=True):
    slot: Slot
    task: Task
    text: str
    """The prompt with its options or schema, before the candidate's template."""
    score: Callable[[Task, Reply], Score]
    on_text: Callable[[str], None] | None = None


def unscored(task: Task, reply: Reply) -> Score:
    return Score(None, "unscored")


def warmup_question(like: Task, candidate: str, number: int) -> Question:
    task = Task(id=like.id, file=like.file, prompt=WARMUP_PROMPT, media=like.media)
    slot = Slot(task.file, task.id, candidate, "warmup", number)
    return Question(slot, task, task.prompt, unscored)


def is_cold(slot: Slot, options: Options) -> bool:
    return not options.fast or slot.phase in ("warmup", "time_sample")


def bare_request(question: Question, backend: Backend, options: Options) -> Request:
    """The request without its pictures."""
    task, slot, candidate = question.task, question.slot, backend.candidate
    judging = slot.phase == "judge"  # the run's template and limit are the candidates', not its
    template = candidate.prompt if candidate.prompt and not judging else "{prompt}"
    limit = (
        (WARMUP_TOKENS if slot.phase == "warmup" else None)
        or (None if judging else options.max_tokens)
        or task.max_tokens
        or candidate.max_tokens
        or backend.default_max_tokens
    )
    wants_json = task.scoring.get("type") == "json"
    schema = task.scoring.get("schema") if wants_json else None
    return Request(
        prompt=template.replace("{prompt}", question.text),
        system="\n\n".join(filter(None, [candidate.system, task.system])) or None,
        max_tokens=limit,
        schema=schema if isinstance(schema, dict) else None,
        wants_json=wants_json,
        metadata=task.metadata,
        task_id=task.id,
        task_file=task.file,
        repetition=slot.repetition,
        cold=is_cold(slot, options),
    )


def with_pictures(
    request: Request, question: Question, backend: Backend, store: MediaStore, seed: int
) -> Request:
    """Decodes or encodes them now, so that this is outside the request's timing."""
    damage = question.slot.perturbation
    visuals = tuple(
        store.prepare(media, backend.candidate, damage, seed) for media in question.task.media
    )
    for picture in (picture for visual in visuals for picture in visual.pictures):
        if backend.image_formats:
            picture.encoded(backend.image_formats)
        elif not backend.recorded:
            picture.image()
    return replace(request, visuals=visuals)


def frame_of(request: Request) -> Frame | None:
    if not request.visuals:
        return None
    first = request.visuals[0].pictures[0]
    return Frame(*first.source_size, *first.size)

"""What a family draws: media, and the questions that it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any, Literal

from PIL.Image import Image

Level = Literal["easy", "medium", "hard"]
FRAMES_PER_SECOND = 12


@dataclass(frozen=True)
class Question:
    name: str
    prompt: str
    expected: Any
    options: Sequence[str] = ()
    scoring: dict[str, Any] = field(default_factory=dict)
    """Empty where the type follows from the answer."""
    tags: Sequence[str] = ()


@dataclass(frozen=True)
class File:
    suffix: str
    content: bytes


@dataclass(frozen=True)
class Scene:
    kind: str
    """Scenes of a kind are numbered, to name their files and tasks without giving an answer."""
    level: Level
    media: Sequence[File]
    questions: Sequence[Question]
    tags: Sequence[str] = ()


def number(name: str, prompt: str, expected: float) -> Question:
    return Question(name, f"{prompt} Answer with a number only.", expected)


def word(name: str, prompt: str, expected: str) -> Question:
    return Question(name, f"{prompt} Answer the question using a single word.", expected)


def text(name: str, prompt: str, expected: str | list[str], scorer: str | None = None) -> Question:
    prompt = f"{prompt} Answer with that text only, exactly as written."
    return Question(name, prompt, expected, scoring={"type": scorer} if scorer else {})


def with_demo(scene: Scene, *names: str) -> Scene:
    """The scene with these questions in the short selection that `make demo` runs."""
    questions = [replace(q, tags=["demo"]) if q.name in names else q for q in scene.questions]
    return replace(scene, questions=questions)


def png(image: Image) -> File:
    buffer = BytesIO()
    image.save(buffer, "PNG", optimize=True)
    return File(".png", buffer.getvalue())


def jpeg(image: Image) -> File:
    buffer = BytesIO()
    image.save(buffer, "JPEG", quality=70)
    return File(".jpg", buffer.getvalue())


def mp4(frames: Sequence[Image]) -> File:
    import av

    buffer = BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        # One thread, or the bytes would depend on the number of cores.
        stream = container.add_stream("libx264", FRAMES_PER_SECOND, {"threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = frames[0].size
        stream.codec_context.pix_fmt = "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return File(".mp4", buffer.getvalue())

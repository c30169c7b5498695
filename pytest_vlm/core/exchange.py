"""What a backend is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    from PIL.Image import Image

Timing = Literal["isolated", "concurrent", "reused"]
CostSource = Literal["actual", "estimated", "unknown"]


class Picture(Protocol):
    """One upright, opaque, 8-bit picture. It is decoded only if pixels are asked for."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as the model gets it."""

    @property
    def source_size(self) -> tuple[int, int]:
        """Width and height, upright, before `max_image_side`."""

    def image(self) -> Image:
        """The RGB pixels, shared between callers."""

    def encoded(self, formats: Collection[str]) -> tuple[str, bytes]:
        """A MIME type out of `formats`, and the same pixels in it with no private metadata."""


class Clip(Struct, frozen=True):
    """Where a video's sampled frames came from."""

    timestamps: tuple[float, ...]
    indices: tuple[int, ...]
    total_frames: int
    fps: float
    duration: float


class Visual(Struct, frozen=True):
    """One of a task's media, prepared: an image, a PDF's pages, or a video's frames."""

    pictures: tuple[Picture, ...]
    key: str
    """Equal only where the pictures are: a digest of the bytes and of their preparation."""
    path: Path
    clip: Clip | None = None


class Request(Struct, frozen=True, kw_only=True):
    """All that a backend may know of a task, which leaves out the expected answer."""

    prompt: str
    system: str | None = None
    visuals: tuple[Visual, ...] = ()
    max_tokens: int = 1024
    schema: dict[str, Any] | None = None
    wants_json: bool = False
    metadata: dict[str, Any] = {}
    task_id: str = ""
    task_file: str = ""
    repetition: int = 1
    cold: bool = True
    """The attempt is timed by itself: reuse no work, and defeat what caches can be defeated."""

    @property
    def media(self) -> list[Path]:
        return [visual.path for visual in self.visuals]

    @property
    def images(self) -> list[Image]:
        """Every image, page and frame in order, upright and RGB: copies, free to change."""
        return [picture.image().copy() for visual in self.visuals for picture in visual.pictures]


class Frame(Struct, frozen=True):
    """The size of a task's first picture, which boxes refer to, and the size the model saw."""

    width: int
    height: int
    shown_width: int
    shown_height: int


class Reply(Struct, frozen=True, omit_defaults=True):
    """An answer. What wasn't measured is None; the engine's stopwatch fills in missing times."""

    text: str
    finish_reason: str | None = None
    """`length` when cut off; `refusal` or `content_filter` when the server refused."""
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    """Reasoning tokens included."""
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    cost_source: CostSource | None = None
    """A cost without a source counts as `actual`."""
    timing: Timing | None = None
    ttft_ms: float | None = None
    answer_ttft_ms: float | None = None
    latency_ms: float | None = None
    preprocess_ms: float | None = None
    peak_memory_mib: float | None = None
    provider: str | None = None
    cached: bool = False
    """It is a copy of an earlier answer, so nothing was spent on it."""
    frame: Frame | None = None
    """Set by the engine, for scorers."""

    def __str__(self) -> str:
        return self.text

    def __contains__(self, part: str) -> bool:
        return part in self.text


class Stopwatch:
    """Times one attempt as the backend reports its progress, from any thread."""

    def __init__(self, on_text: Callable[[str], None] | None = None) -> None:
        self.on_text = on_text
        self.cancelled = False
        """Set when the attempt timed out or was stopped: work in a thread should end."""
        self.start()

    def start(self) -> None:
        """Start again, to leave out work that isn't the model's."""
        self.started = perf_counter()
        self.queued = False
        """A backend sets this while the request waits its turn: the deadline waits too."""
        self.ttft_ms: float | None = None
        self.answer_ttft_ms: float | None = None
        self.latency_ms: float | None = None

    def elapsed_ms(self) -> float:
        return (perf_counter() - self.started) * 1000

    def reasoning(self) -> None:
        """A token came that is not answer text."""
        if self.ttft_ms is None:
            self.ttft_ms = self.elapsed_ms()

    def text(self, delta: str) -> None:
        """A piece of the answer came."""
        if not delta:
            return
        if self.answer_ttft_ms is None:
            self.answer_ttft_ms = self.elapsed_ms()
            self.ttft_ms = self.answer_ttft_ms if self.ttft_ms is None else self.ttft_ms
        if self.on_text:
            self.on_text(delta)

    def stop(self) -> None:
        """The last token so far came. If never called, latency ends when the backend returns."""
        self.latency_ms = self.elapsed_ms()

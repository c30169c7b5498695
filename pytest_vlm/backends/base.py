"""What the engine expects of a backend."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_vlm.core.candidate import Candidate, Price
from pytest_vlm.core.exchange import Reply, Request, Stopwatch
from pytest_vlm.core.options import Options


@dataclass(frozen=True)
class Context:
    """The run that a backend serves."""

    options: Options = field(default_factory=Options)
    root: Path = field(default_factory=Path.cwd)
    """What a candidate's relative paths start from."""
    worker: int = 0
    workers: int = 1
    """This process's number, from 0, and how many on this machine share its devices."""
    say: Callable[[str], None] = lambda line: None
    """Shows the user one line: a download, a load, a slower path taken, `--vlm-debug`."""


@dataclass(frozen=True)
class Needs:
    """What the run's tasks ask of a model, for checks made before anything is spent."""

    images: bool = False
    json: bool = False
    schemas: tuple[dict[str, Any], ...] = ()


class Backend(ABC):
    """Answers requests for one candidate.

    Making one is quick: it checks the candidate, raises UsageError, and loads nothing. The async
    methods run on the engine's event loop, which times other requests too: never block it.
    """

    kind = "custom"
    exclusive = False
    """It holds a model on this machine, so it runs while no other candidate does."""
    server: str | None = None
    """Candidates that name the same server take turns when they are timed. Ours is "localhost"."""
    shares_device = False
    """Other xdist workers use the same cores or GPU, so no timing is isolated."""
    recorded = False
    """Answers come from a record: no media is prepared, nothing warmed up, timed or spent."""
    charges = False
    """A request may cost money, so it is noted before it is sent."""
    states_cost = False
    """Replies say what they cost, so a budget can be kept without a price."""
    image_formats: tuple[str, ...] = ()
    """MIME types that it sends. Pictures are encoded before timing starts, else decoded."""
    fast_concurrency = 1
    """How many requests fast mode hands it at once."""
    default_max_tokens = 1024
    default_timeout: float | None = None

    def __init__(self, candidate: Candidate, context: Context) -> None:
        self.candidate = candidate
        self.context = context

    @property
    def price(self) -> Price | None:
        """What the engine estimates cost from, where a reply states none."""
        return self.candidate.price

    @property
    def samples(self) -> bool:
        """Its answers are drawn at random, so none is cached."""
        return any(map(self.candidate.parameters.get, ("do_sample", "temperature")))

    def identity(self) -> dict[str, Any] | None:
        """All that can change an answer besides the candidate's own fields, or None if unknown.

        It keys the answer cache and is compared on resume. It is asked before `open`, and must be
        quick then; what only a load can tell is None the first time, and is asked again after.
        """
        return {"version": self.candidate.version} if self.candidate.version else None

    def describe(self) -> dict[str, Any]:
        """Facts for the manifest, such as decoding settings. No key and no absolute path."""
        return {}

    async def open(self, needs: Needs) -> None:  # noqa: B027
        """Load the model, or check the server. A Failure stops the candidate."""

    @abstractmethod
    async def generate(self, request: Request, watch: Stopwatch) -> Reply:
        """Answer once, or raise Failure. The engine retries, and cancels at the deadline."""

    async def close(self) -> None:  # noqa: B027
        """Free all that `open` took. It may be opened again."""

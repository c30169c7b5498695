"""manifest.json: what was run, on what, and how far it got."""

from typing import Any

from msgspec import Struct, field

from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.options import Options
from pytest_vlm.core.task import Digest

FORMAT = 1


class CandidateEntry(Struct, kw_only=True):
    settings: Candidate
    """Without header values, URL secrets or absolute paths."""
    kind: str
    """`local`, `endpoint`, `python`, `replay`, `mock`, or a user's own."""
    identity: dict[str, Any] | None = None
    """Weights, processor, dtype, version; None where the model isn't pinned."""
    facts: dict[str, Any] = {}
    """From the backend. Reports read `size_b`, `device`, `dtype`, `decoding` and `notes`."""
    load_seconds: float | None = None
    concurrency: int | None = None
    """How many requests it was handed at once. None for a replay, or shards that differ."""


class Environment(Struct, kw_only=True):
    hardware: dict[str, Any] = {}
    """`system`, `cpu`, `cores`, `memory_gib`."""
    libraries: dict[str, str] = {}
    git: dict[str, Any] | None = None
    """`commit` and `dirty`."""
    code: dict[str, str] = {}
    """The SHA-256 of the project's own modules, where they answer or score."""


class Manifest(Struct, kw_only=True):
    format: int = FORMAT
    created: str = ""
    complete: bool = False
    """Every planned attempt has its final record."""
    stopped: str | None = None
    """Why the run ended early, if it knew."""
    subset: str | None = None
    """Why gates can't judge this run and are skipped: `--lf`, or a shard."""
    wall_seconds: float = 0.0
    options: Options = field(default_factory=Options)
    candidates: dict[str, CandidateEntry] = {}
    judge: CandidateEntry | None = None
    task_files: dict[str, Digest] = {}
    media: dict[str, Digest] = {}
    """By `Media.name`. One that couldn't be read is absent."""
    known_tags: list[str] = []
    """The tags of all tasks read, selected or not."""
    population: int = 0
    """How many tasks were selected, before `--vlm-sample` or `--vlm-shard` took their share."""
    population_sha256: str = ""
    """A digest of those tasks' keys: equal in the shards of one run."""
    unselected: dict[str, list[str]] = {}
    """By candidate, the keys of this run's tasks that it was not to be asked."""
    python_tests: list[str] = []
    """The selected tests that use the `vlm` fixture."""
    environment: Environment = field(default_factory=Environment)
    notes: list[str] = []
    records_sha256: str | None = None
    tasks_sha256: str | None = None
    """Of records.jsonl and tasks.jsonl, when the run last ended. None while it runs."""

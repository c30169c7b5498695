"""Which tasks each candidate is asked, and in what order."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from pytest_vlm.backends.base import Backend, Needs
from pytest_vlm.core.options import Options
from pytest_vlm.core.task import Task

SHARED = ""
"""The stage in which all candidates that hold no model on this machine run side by side."""


class Job(Struct, frozen=True):
    """One task for one candidate: one pytest item."""

    task: Task
    candidate: str

    @property
    def key(self) -> tuple[str, str]:
        return self.task.key, self.candidate


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[Job] = ()
    """In the order in which they are run."""
    population: int = 0
    population_sha256: str = ""
    python_tests: Sequence[str] = ()
    """The node ids of tests that will ask questions of their own."""

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """By key, in the order of their files."""
        tasks = {job.task.key: job.task for job in self.jobs}
        files = {file: at for at, file in enumerate(dict.fromkeys(t.file for t in tasks.values()))}
        return dict(sorted(tasks.items(), key=lambda pair: (files[pair[1].file], pair[1].line)))

    @cached_property
    def _tasks_by_candidate(self) -> dict[str, list[Task]]:
        asked: dict[str, list[Task]] = {}
        for job in self.jobs:
            asked.setdefault(job.candidate, []).append(job.task)
        return asked

    def tasks_of(self, candidate: str) -> list[Task]:
        return self._tasks_by_candidate.get(candidate, [])

    def unselected(self, candidates: Iterable[str]) -> dict[str, list[str]]:
        asked = {name: {task.key for task in self.tasks_of(name)} for name in candidates}
        return {
            name: [key for key in self.tasks if key not in keys]
            for name, keys in asked.items()
            if len(keys) < len(self.tasks)
        }


def stage_of(backend: Backend) -> str:
    return backend.candidate.name if backend.exclusive else SHARED


def stages(backends: Mapping[str, Backend]) -> dict[str, int]:
    """When each candidate runs: the shared ones first, then each local model by itself."""
    order = [SHARED, *backends]
    return {name: order.index(stage_of(backend)) for name, backend in backends.items()}


def make_plan(jobs: Sequence[Job], backends: Mapping[str, Backend], options: Options) -> Plan:
    """Take the sample's and the shard's share of `jobs`, and order it."""
    population = {job.task.key: job.task for job in jobs}
    tasks = list(population.values())
    if options.sample:
        tasks = seeded_sample(tasks, options.sample, options.seed)
    if options.shard:
        index, total = options.shard
        tasks = [task for task in tasks if _draw(task.group) % total == index - 1]
    # Questions about the same media follow each other, so that work on it can be shared.
    groups: dict[str, int] = {}
    places = {
        task.key: (groups.setdefault(task.group, len(groups)), at) for at, task in enumerate(tasks)
    }
    stage = stages(backends)

    def place(job: Job) -> tuple[int, tuple[int, int], int]:
        turn = _draw(options.seed, *job.key) if len(backends) > 1 else 0
        return stage[job.candidate], places[job.task.key], turn

    return Plan(
        sorted((job for job in jobs if job.task.key in places), key=place),
        len(population),
        hashlib.sha256("\n".join(sorted(population)).encode()).hexdigest(),
    )


def seeded_sample(tasks: Sequence[Task], size: int, seed: int) -> list[Task]:
    """The same tasks whatever their order, which is kept."""
    chosen = set(sorted((task.key for task in tasks), key=lambda key: _draw(seed, key))[:size])
    return [task for task in tasks if task.key in chosen]


def needs_of(tasks: Sequence[Task]) -> Needs:
    structured = [task.scoring for task in tasks if task.scoring.get("type") == "json"]
    schemas = {
        id(s["schema"]): s["schema"] for s in structured if isinstance(s.get("schema"), dict)
    }
    return Needs(any(task.media for task in tasks), bool(structured), tuple(schemas.values()))


def _draw(*parts: object) -> int:
    """A number that looks random, and is the same on every machine."""
    return int.from_bytes(hashlib.sha256("\0".join(map(str, parts)).encode()).digest()[:8])

"""What a manifest says of a run before its first attempt."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

from pytest_vlm.backends.base import Backend
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.task import Digest, Media
from pytest_vlm.media import MediaStore
from pytest_vlm.records import CandidateEntry, Manifest
from pytest_vlm.running.environment import describe_environment
from pytest_vlm.running.plan import Plan
from pytest_vlm.running.privacy import public_candidate
from pytest_vlm.running.setup import Setup
from pytest_vlm.running.throttle import concurrency_of
from pytest_vlm.tasks import TaskFile


def describe_run(
    setup: Setup, plan: Plan, files: Sequence[TaskFile], store: MediaStore, code: dict[str, str]
) -> Manifest:
    local = any(backend.kind == "local" for backend in setup.backends.values())
    shard = setup.options.shard
    return Manifest(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        subset=shard and f"this is shard {shard[0]} of {shard[1]}: `pytest-vlm merge` judges them",
        options=setup.options,
        candidates={name: entry_of(backend) for name, backend in setup.backends.items()},
        judge=entry_of(setup.judge) if setup.judge else None,
        task_files={file.name: file.digest for file in files},
        media=digest_media(store, (media for task in plan.tasks.values() for media in task.media)),
        population=plan.population,
        population_sha256=plan.population_sha256,
        python_tests=list(plan.python_tests),
        unselected=plan.unselected(setup.backends),
        environment=describe_environment(setup.project.root, local, code),
    )


def entry_of(backend: Backend, load_seconds: float | None = None) -> CandidateEntry:
    return CandidateEntry(
        settings=public_candidate(backend.candidate),
        kind=backend.kind,
        identity=backend.identity(),
        facts=backend.describe(),
        load_seconds=load_seconds,
        concurrency=None if backend.recorded else concurrency_of(backend, backend.context.options),
    )


def digest_media(store: MediaStore, media: Iterable[Media]) -> dict[str, Digest]:
    """By name. One that can't be read is left out, and fails its own tasks later."""
    distinct = list({each.name: each for each in media}.values())

    def digest(share: Sequence[Media]) -> dict[str, Digest]:
        found = {}
        for each in share:
            with suppress(Failure):
                found[each.name] = store.digest(each)
        return found

    downloads = any(each.location.startswith("http") for each in distinct)
    threads = 16 if downloads else os.cpu_count() or 1
    with ThreadPoolExecutor(threads) as pool:
        shares = pool.map(digest, (distinct[at::threads] for at in range(threads)))
        return dict(sorted(pair for share in shares for pair in share.items()))


def runs_own_code(setup: Setup) -> bool:
    scorers = setup.project.hooks.pytest_vlm_scorers.get_hookimpls()
    kinds = {backend.kind for backend in setup.backends.values()}
    return len(scorers) > 1 or bool(kinds - {"local", "endpoint", "replay", "mock"})

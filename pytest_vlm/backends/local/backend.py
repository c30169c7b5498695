"""The engine's face of a local model. torch is imported only on the model's own thread."""

import asyncio
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pytest_vlm.backends.base import Backend, Context, Needs
from pytest_vlm.backends.local import memo
from pytest_vlm.backends.local.files import ModelFiles, gather
from pytest_vlm.backends.local.job import Job
from pytest_vlm.backends.local.machine import (
    likely_device,
    max_batch,
    recall_placement,
)
from pytest_vlm.backends.local.settings import read_settings
from pytest_vlm.backends.local.source import label, on_disk
from pytest_vlm.backends.local.worker import Facts, Worker
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import Failure, UsageError, missing_extra
from pytest_vlm.core.exchange import Reply, Request, Stopwatch
from pytest_vlm.core.libraries import MODEL_LIBRARIES, library_versions

REQUIRED = ("torch", "torchvision", "transformers")


class LocalBackend(Backend):
    kind = "local"
    exclusive = True

    def __init__(self, candidate: Candidate, context: Context) -> None:
        super().__init__(candidate, context)
        self.settings = read_settings(candidate, context.root)
        if not all(map(find_spec, REQUIRED)):
            raise UsageError(missing_extra("local", f"the local model '{candidate.backend}'"))
        if isinstance(self.settings.model, Path):
            self._files_on_disk()  # a folder that is no model is refused before anything runs
        self.shares_device = context.workers > 1
        # A batch, and as many again being prepared.
        self.fast_concurrency = 2 * max_batch(likely_device(self.settings))
        self._worker: Worker | None = None
        self._facts: Facts | None = None

    def identity(self) -> dict[str, Any] | None:
        if self._facts:
            digests, placement = self._facts.digests, self._facts.placement
        else:
            digests, placement = None, recall_placement(self.settings)
            with suppress(UsageError, OSError):  # half a download, which `open` completes
                files = self._files_on_disk()
                digests = files.digests(quick=True) if files else None
        if digests is None or placement is None:
            return None
        return {**digests, **placement, "libraries": library_versions(MODEL_LIBRARIES)}

    def describe(self) -> dict[str, Any]:
        if self._facts:
            return self._facts.description
        # Nothing was loaded, as when every answer came from the cache.
        identity = self.identity()
        known = memo.recall(self._description_key(identity)) if identity else None
        return known or {"model": label(self.settings.model)}

    async def open(self, needs: Needs) -> None:
        if self._worker:
            return
        self._worker = Worker(self.settings, self.context)
        try:
            self._facts = await asyncio.wrap_future(self._worker.loaded)
        except BaseException:
            self._worker.stop()
            self._worker = None
            raise
        self.shares_device = self._facts.shares_device
        memo.remember(self._description_key(self.identity()), self._facts.description)

    async def generate(self, request: Request, watch: Stopwatch) -> Reply:
        if self._worker is None:
            raise Failure("load_error", "the model is not loaded", fatal=True)
        watch.queued = True
        job = Job(request, watch)
        self._worker.submit(job)
        return await asyncio.wrap_future(job.future)

    async def close(self) -> None:
        worker, self._worker, self._facts = self._worker, None, None
        if worker:
            worker.stop()
            await asyncio.to_thread(worker.join)

    def _files_on_disk(self) -> ModelFiles | None:
        return gather(self.settings.model, self.settings.adapter, self.context.root, on_disk)

    def _description_key(self, identity: dict[str, Any] | None) -> list[object]:
        return ["description", identity, repr(self.settings)]

"""The one thread that loads a model, answers with it and frees it."""

import gc
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from pytest_vlm.backends.base import Context
from pytest_vlm.backends.local.failures import describe, load_failure
from pytest_vlm.backends.local.files import ModelFiles, gather
from pytest_vlm.backends.local.job import Abandoned, Job
from pytest_vlm.backends.local.machine import remember_placement
from pytest_vlm.backends.local.settings import Settings
from pytest_vlm.backends.local.source import label
from pytest_vlm.core.errors import Failure

if TYPE_CHECKING:
    from pytest_vlm.backends.local.session import Session


@dataclass(frozen=True)
class Facts:
    """What only a load can tell."""

    digests: dict[str, Any] | None
    placement: dict[str, Any] | None
    description: dict[str, Any]
    shares_device: bool


@contextmanager
def _quick_imports() -> Iterator[None]:
    """torch and transformers make a million lasting objects, which each collection would walk."""
    if "transformers" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Worker(threading.Thread):
    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(name="pytest-vlm model", daemon=True)
        self.settings = settings
        self.context = context
        self.loaded: Future[Facts] = Future()
        self._inbox: SimpleQueue[Job | None] = SimpleQueue()
        self._jobs: WeakSet[Job] = WeakSet()
        self._lock = threading.Lock()
        self._ended: Failure | None = None
        self.start()

    def submit(self, job: Job) -> None:
        with self._lock:
            if self._ended:
                job.fail(self._ended)
            else:
                self._jobs.add(job)
                self._inbox.put(job)

    def stop(self, why: str = "the model was closed") -> None:
        """Fail every open job, which also ends the work on it."""
        with self._lock:
            self._ended = Failure("generation_error", why, fatal=True)
            for job in self._jobs:
                job.fail(self._ended)
            self._inbox.put(None)

    def run(self) -> None:
        try:
            session = self._load()
        except Exception as error:
            with suppress(InvalidStateError):
                self.loaded.set_exception(load_failure(label(self.settings.model), error))
            return
        try:
            self._serve(session)
        except Exception as error:  # nothing may be left waiting for a thread that is gone
            self.stop(describe(error))
        finally:
            session.close()

    def _load(self) -> "Session":
        files = self._fetch()
        self._say(f"loading {label(self.settings.model)}")
        with ThreadPoolExecutor(1, "pytest-vlm digests") as beside:
            digests = beside.submit(files.digests)
            with _quick_imports():
                from pytest_vlm.backends.local.session import Session

            session = Session(files, self.settings, self.context)
        device = session.device
        remember_placement(self.settings, device.placement)
        facts = Facts(digests.result(), device.placement, session.describe(), device.shared)
        with suppress(InvalidStateError):  # cancelled: a stop is in the inbox
            self.loaded.set_result(facts)
        return session

    def _fetch(self) -> ModelFiles:
        from pytest_vlm.backends.local.download import fetch

        model, adapter = self.settings.model, self.settings.adapter
        files = gather(model, adapter, self.context.root, lambda source: fetch(source, self._say))
        assert files is not None
        return files

    def _say(self, line: str) -> None:
        if self._ended:
            raise Abandoned  # ends a download that was interrupted
        self.context.say(line)

    def _serve(self, session: "Session") -> None:
        while True:
            while not (session.busy and self._inbox.empty()):
                job = self._inbox.get()
                if job is None:
                    return
                session.add(job)
                del job  # an idle thread should hold no pictures
            session.step()

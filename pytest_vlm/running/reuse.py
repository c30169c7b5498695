"""Which answers may be served from the cache, and as what."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_vlm import __version__
from pytest_vlm.backends.base import Backend
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.libraries import PICTURE_LIBRARIES, library_versions
from pytest_vlm.core.options import Options
from pytest_vlm.media import MediaStore
from pytest_vlm.records.cache import AnswerCache, Cached
from pytest_vlm.running.attempt import Attempt
from pytest_vlm.running.cost import repriced
from pytest_vlm.running.questions import Question, bare_request

_MEASURED = ("ttft_ms", "answer_ttft_ms", "latency_ms", "preprocess_ms", "peak_memory_mib")


class Reuse:
    def __init__(self, folder: Path, store: MediaStore, options: Options) -> None:
        self._answers, self._store, self._options = AnswerCache(folder), store, options

    def recall(self, question: Question, backend: Backend) -> Attempt | None:
        key = self._key(question, backend)
        hit = self._answers.get(key) if key else None
        return Attempt(repriced(hit.reply, backend.price), pictures=hit.pictures) if hit else None

    def keep(self, question: Question, backend: Backend, attempt: Attempt) -> None:
        if attempt.reply and (key := self._key(question, backend)):
            reply = replace(attempt.reply, timing="reused", cached=True, **dict.fromkeys(_MEASURED))
            self._answers.put(key, Cached(reply, attempt.pictures or 0))

    def close(self) -> None:
        self._answers.close()

    def _key(self, question: Question, backend: Backend) -> str | None:
        try:
            return _cache_key(question, backend, self._store, self._options)
        except Failure:  # its media can't be read
            return None


def _cache_key(
    question: Question, backend: Backend, store: MediaStore, options: Options
) -> str | None:
    """A digest of all that can change the answer, or None if it may not be reused."""
    candidate, damage = backend.candidate, question.slot.perturbation
    request = bare_request(question, backend, options)
    if not (options.max_tokens or question.task.max_tokens or candidate.max_tokens):
        request = replace(request, max_tokens=0)  # the default is known only once it is open
    if request.cold or request.repetition > 1 or backend.samples or backend.recorded:
        return None
    if (identity := backend.identity()) is None:
        return None
    if backend.kind in ("local", "endpoint"):  # these see the question alone
        request = replace(request, metadata={}, task_id="", task_file="")
    answering: tuple[Any, ...] = (
        __version__,
        library_versions(PICTURE_LIBRARIES),
        identity,
        replace(
            candidate, name="", concurrency=None, timeout_seconds=None, size_b=None, price=None
        ),
        candidate.price and candidate.price.hour,  # the only cost that can't be worked out afresh
        request,
        [(store.digest(media).sha256, media.pages) for media in question.task.media],
        (damage, options.seed) if damage else None,
    )
    return hashlib.sha256(msgspec.json.encode(answering)).hexdigest()

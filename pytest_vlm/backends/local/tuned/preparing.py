"""Preprocessing ahead of the model, with each task's media resized and tiled once."""

import copy
import threading
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from pytest_vlm.backends.local.device import use_threads
from pytest_vlm.backends.local.loading import Model
from pytest_vlm.backends.local.prompts import Prompt
from pytest_vlm.backends.local.tuned.families import Family, Tile
from pytest_vlm.core.exchange import Request


def single_core_pool(size: int, name: str) -> ThreadPoolExecutor:
    """Threads in which torch uses one core each."""
    own = torch.get_num_threads()
    pool = ThreadPoolExecutor(size, name, initializer=use_threads, initargs=(1,))
    started = threading.Barrier(size)
    list(pool.map(lambda _: started.wait(), range(size)))
    use_threads(own)  # threads that start later take over the count that was set last
    return pool


def media_key(request: Request) -> Hashable:
    return tuple(visual.key for visual in request.visuals)


class _Once:
    """An image or video processor that answers every call with its first result."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self._result: Any = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def __call__(self, *args: Any, **options: Any) -> Any:
        if self._result is None:
            self._result = self._inner(*args, **options)
        return copy.copy(self._result)


class Pixels:
    """The preprocessed media of all the waiting questions about them."""

    def __init__(self, processor: Any) -> None:
        self.lock = threading.Lock()
        self.tiles: list[Tile] | None = None
        self.processor = copy.copy(processor)
        for name in ("image_processor", "video_processor"):
            if inner := getattr(processor, name, None):
                vars(self.processor)[name] = _Once(inner)


@dataclass(frozen=True)
class Prepared:
    prompt: Prompt
    ids: Tensor
    positions: Tensor
    shared: int
    """How many tokens, up to the last of the media, don't depend on the question."""
    prefix_key: Hashable
    pixels: Pixels


class Preparer:
    def __init__(self, model: Model, family: Family) -> None:
        self._prompter = model.prompter
        self._family = family
        threads = 1 if model.device.kind == "cpu" else min(8, model.device.threads)
        self._pool = single_core_pool(threads, "pytest-vlm preprocess")
        self._pixels: WeakValueDictionary[Hashable, Pixels] = WeakValueDictionary()
        self._latest: Pixels | None = None

    def submit(self, request: Request) -> Future[Prepared]:
        key = media_key(request)
        # Held on to, since the next question is likely to be about the same media.
        self._latest = self._pixels.get(key) or Pixels(self._prompter.processor)
        self._pixels[key] = self._latest
        return self._pool.submit(self._prepare, request, self._latest)

    @torch.inference_mode()
    def _prepare(self, request: Request, pixels: Pixels) -> Prepared:
        with pixels.lock:
            prompt = self._prompter.prompt(request, pixels.processor)
            if pixels.tiles is None:
                pixels.tiles = self._family.tiles(prompt.inputs)
        ids = prompt.inputs["input_ids"][0]
        media = torch.isin(ids, self._family.media_tokens).nonzero()
        shared = int(media[-1]) + 1 if len(media) else 0
        return Prepared(
            prompt=replace(prompt, inputs=None),
            ids=ids,
            positions=self._family.positions(prompt.inputs),
            shared=shared,
            prefix_key=(media_key(request), ids[:shared].numpy().tobytes()),
            pixels=pixels,
        )

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

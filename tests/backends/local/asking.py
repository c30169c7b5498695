"""Requests made in memory, and a backend to put them to."""

import asyncio
from collections import defaultdict, deque
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from pytest_vlm.backends.base import Context, Needs
from pytest_vlm.backends.local import LocalBackend
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.exchange import Clip, Request, Stopwatch, Visual


@dataclass(frozen=True)
class Drawn:
    pixels: Image.Image

    def image(self):
        return self.pixels


def noise(seed, size=(96, 64)):
    values = np.random.default_rng(seed).integers(0, 255, (4, 6, 3), dtype=np.uint8)
    return Image.fromarray(values).resize(size, Image.Resampling.NEAREST)


def image(seed, size=(96, 64)):
    return Visual((Drawn(noise(seed, size)),), f"image {seed} {size}", Path("a.png"))


def video(*seeds, timestamps=None):
    indices = tuple(range(0, 10 * len(seeds), 10))
    timestamps = timestamps or tuple(index / 5 for index in indices)
    clip = Clip(timestamps, indices, 10 * len(seeds), 5.0, timestamps[-1] + 2)
    frames = tuple(Drawn(noise(seed)) for seed in seeds)
    return Visual(frames, f"video {seeds} {timestamps}", Path("a.mp4"), clip)


def ask(prompt="What is it?", *visuals, **fields):
    return Request(prompt=prompt, visuals=visuals, **{"max_tokens": 6, "cold": False, **fields})


def save_lora(base, folder, seed=0, alpha=8):
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForImageTextToText

    torch.manual_seed(seed)
    layers = ["q_proj", "v_proj"]
    config = LoraConfig(r=2, lora_alpha=alpha, target_modules=layers, init_lora_weights=False)
    network = AutoModelForImageTextToText.from_pretrained(base)
    get_peft_model(network, config).save_pretrained(folder)
    return folder


def backend_for(folder, context=None, **settings):
    candidate = Candidate(backend=f"hf:{folder}", **{"device": "cpu", "dtype": "fp32", **settings})
    return LocalBackend(candidate, context or Context())


@asynccontextmanager
async def opened(backend):
    await backend.open(Needs())
    try:
        yield backend
    finally:
        await backend.close()


async def together(backend, requests, watches=None):
    """Replies or failures, for requests that all arrive before the model starts on any."""
    from pytest_vlm.backends.local.session import Session

    watches = watches or [Stopwatch() for _ in requests]
    add, held = Session.add, []

    def add_all_at_once(session, job):
        held.append(job)
        if len(held) == len(requests):
            for each in held:
                add(session, each)

    step = Session.step
    with (
        patch.object(Session, "add", add_all_at_once),
        patch.object(Session, "step", lambda session: session.busy and step(session)),
    ):
        calls = map(backend.generate, requests, watches)
        return await asyncio.gather(*calls, return_exceptions=True)


def answers(backend, *rounds):
    """Opens the backend, and gives the outcomes of each round of requests."""

    async def main():
        async with opened(backend):
            return [await together(backend, requests) for requests in rounds]

    outcomes = asyncio.run(main())
    return outcomes[0] if len(rounds) == 1 else outcomes


@contextmanager
def recorded_logits(vocabulary):
    """{stopwatch: the logits behind each of its tokens}, on either path."""
    from torch.nn.modules.module import register_module_forward_hook

    from pytest_vlm.backends.local.transcript import Transcript

    latest, logits, add = deque(), defaultdict(list), Transcript.add

    def hook(module, inputs, output):
        if getattr(output, "shape", (0,))[-1] == vocabulary:
            latest.clear()
            latest.extend(output.float().reshape(-1, vocabulary).cpu().numpy().copy())

    def add_with_logits(transcript, token):
        del logits[transcript._watch][len(transcript.tokens) :]
        logits[transcript._watch].append(latest.popleft())
        add(transcript, token)

    with register_module_forward_hook(hook), patch.object(Transcript, "add", add_with_logits):
        yield logits

"""How far fast mode's logits lie from the plain path's."""

import asyncio
import json

import numpy as np
from msgspec.structs import replace

from pytest_vlm.core.exchange import Stopwatch
from tests.backends.local.asking import (
    ask,
    backend_for,
    image,
    opened,
    recorded_logits,
    together,
    video,
)

ROUNDING = 1e-3
MIXED = [
    ask("Red?", image(1)),
    ask("A much longer question about the same picture. " * 4, image(1), max_tokens=3),
    ask("Red?", image(2)),
    ask("No picture", max_tokens=9),
    ask("Which differs?", image(1), image(3, (64, 128)), image(1)),
    ask("Red?", image(1), system="Be brief."),
    ask("What moves?", video(4, 5, 4, 5, 6)),
    ask("And then?", video(4, 5, 4, 5, 6), max_tokens=1),
    ask("Two clips", video(7), video(8, 9, 1)),
    ask("Is <image> or <|image_pad|> text?", image(2)),
]


def largest_gaps(folder, *rounds, **settings):
    """For each request, how far its logits in a batch lie from those it gets alone."""
    config = json.loads((folder / "config.json").read_bytes())
    requests = [request for requests in rounds for request in requests]
    tuned, plain = ([Stopwatch() for _ in requests] for _ in range(2))

    async def main():
        async with opened(backend_for(folder, **settings)) as backend:
            watches, replies = iter(tuned), []
            for each in rounds:
                replies += await together(backend, each, [next(watches) for _ in each])
            assert [reply.timing for reply in replies] == ["reused"] * len(requests)
            # Afterwards, so that this also shows the model to be put back as it was.
            for request, watch in zip(requests, plain, strict=True):
                await backend.generate(replace(request, cold=True), watch)

    with recorded_logits(config["text_config"]["vocab_size"]) as logits:
        asyncio.run(main())
    return [
        np.abs(np.array(logits[a]) - logits[b]).max()
        if len(logits[a]) == len(logits[b])
        else np.inf
        for a, b in zip(tuned, plain, strict=True)
    ]

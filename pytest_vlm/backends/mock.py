"""`mock`: answers that try a setup out and say nothing about any model."""

import hashlib
from typing import Any

from pytest_vlm.backends.base import Backend
from pytest_vlm.core.exchange import Reply, Request, Stopwatch


class MockBackend(Backend):
    kind = "mock"
    image_formats = ("image/jpeg", "image/png")  # media is checked as for an endpoint
    fast_concurrency = 32

    def describe(self) -> dict[str, Any]:
        return {"decoding": "a digest of the question"}

    async def generate(self, request: Request, watch: Stopwatch) -> Reply:
        question = "\n".join([request.prompt, *(visual.key for visual in request.visuals)])
        digest = hashlib.sha256(question.encode()).digest()
        # Letters only, so that no scorer finds a number or a choice in it.
        text = "mock-" + "".join(chr(ord("a") + byte % 26) for byte in digest[:8])
        watch.text(text)
        return Reply(text, finish_reason="stop")

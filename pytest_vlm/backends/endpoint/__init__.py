"""`openai:` and `openrouter:`: models behind an OpenAI-compatible chat endpoint."""

from pytest_vlm.backends.base import Backend, Context
from pytest_vlm.core.candidate import Candidate

__all__ = ["make_backend"]


def make_backend(candidate: Candidate, context: Context) -> Backend:
    from pytest_vlm.backends.endpoint.backend import EndpointBackend  # aiohttp is slow to import

    return EndpointBackend(candidate, context)

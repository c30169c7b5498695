"""The shipped backends, offered through the hook that users' backends use."""

import pluggy

from pytest_vlm.backends.base import Backend, Context
from pytest_vlm.core.candidate import Candidate

FORMS = (
    "hf:REPO",
    "openai:MODEL@BASE_URL",
    "openrouter:MODEL",
    "python:MODULE:FUNCTION",
    "replay:PATH",
)


def known_names() -> list[str]:
    from pytest_vlm.backends.local import PRESETS

    return ["mock", *PRESETS]


@pluggy.HookimplMarker("pytest")(trylast=True)
def pytest_vlm_backend(candidate: Candidate, context: Context) -> Backend | None:
    """Each is imported only when it is chosen."""
    match candidate.backend.partition(":"):
        case ("mock", "", ""):
            from pytest_vlm.backends.mock import MockBackend

            return MockBackend(candidate, context)
        case ("replay", ":", _):
            from pytest_vlm.backends.replay import ReplayBackend

            return ReplayBackend(candidate, context)
        case ("python", ":", _):
            from pytest_vlm.backends.pipeline import PipelineBackend

            return PipelineBackend(candidate, context)
        case ("openai" | "openrouter", ":", _):
            from pytest_vlm.backends.endpoint import make_backend

            return make_backend(candidate, context)
    if candidate.backend.startswith("hf:") or candidate.backend in known_names():
        from pytest_vlm.backends.local import LocalBackend

        return LocalBackend(candidate, context)
    return None

"""Whether this machine can run a candidate, and what to do if not. Nothing is spent or loaded."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_vlm.core.errors import VlmError
from pytest_vlm.operations.doctor.endpoint import check_endpoint
from pytest_vlm.operations.doctor.finding import Finding, problem
from pytest_vlm.operations.doctor.installation import check_installation
from pytest_vlm.operations.doctor.local import check_local_model, check_torch
from pytest_vlm.running import Project
from pytest_vlm.running.privacy import public_backend

__all__ = ["Finding", "examine"]


def examine(values: Sequence[str], config_file: Path | None = None) -> Iterator[Finding | str]:
    """Headings and findings, as each is made. No server is contacted unless it is named."""
    yield "Installation"
    yield from check_installation()
    try:
        project = Project.open(config_file)
        candidates = project.candidates(values)
    except VlmError as error:
        yield problem("Configuration", str(error))
        return
    if not candidates:
        yield from check_torch()
    for candidate in candidates:
        shown = public_backend(candidate.backend)
        yield shown if candidate.name in shown else f"{candidate.name} ({shown})"
        try:
            backend = project.backend(candidate)
            if backend.kind == "local":
                yield from check_local_model(candidate, backend.context.root)
            elif backend.kind == "endpoint":
                yield from check_endpoint(backend)
            else:
                yield Finding("Backend", f"{backend.kind}, which needs nothing more")
        except VlmError as error:
            yield problem("Backend", str(error))

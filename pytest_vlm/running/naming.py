"""What candidates are called in results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from msgspec.structs import replace

from pytest_vlm.core.candidate import Candidate
from pytest_vlm.running.privacy import public_backend


def name_apart(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Give each its short name, or a longer one where short ones would clash."""
    short = [candidate.name or _short_name(candidate.backend) for candidate in candidates]
    uses = Counter(short)
    named: dict[str, Candidate] = {}
    for candidate, name in zip(candidates, short, strict=True):
        if uses[name] > 1 and not candidate.name:
            name = _long_name(candidate.backend)
        unique, number = name, 1
        while unique in named:
            number += 1
            unique = f"{name}-{number}"
        named[unique] = replace(candidate, name=unique)
    return list(named.values())


def _short_name(backend: str) -> str:
    scheme, _, rest = public_backend(backend).partition(":")
    match scheme:
        case "openai" | "openrouter":
            return rest.partition("@http")[0] or scheme
        case "hf":
            return PurePath(rest.partition("@")[0]).name or scheme
        case "python":
            return rest.rpartition(":")[2] or scheme
        case "replay":
            path, _, whose = rest.partition("#")
            return whose or PurePath(path).name.removesuffix(".jsonl") or scheme
    return public_backend(backend)


def _long_name(backend: str) -> str:
    model, at, url = public_backend(backend).partition("@http")
    if at:
        return (
            f"{model.partition(':')[2]}@{url.partition('://')[2].rstrip('/').removesuffix('/v1')}"
        )
    return model

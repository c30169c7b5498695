"""How the servers differ. Each is sent the fields that it understands, and no others."""

import re
from dataclasses import dataclass

from pytest_vlm.core.errors import UsageError, suggest

BASIC_FORMATS = ("image/jpeg", "image/png")
WITH_WEBP = (*BASIC_FORMATS, "image/webp")


@dataclass(frozen=True)
class Kind:
    name: str
    host: str | None = None
    """A vendor's own host."""
    key_variable: str | None = None
    owner: str | None = None
    """The `owned_by` in its list of models."""
    limit_field: str = "max_tokens"
    image_formats: tuple[str, ...] = BASIC_FORMATS
    lists_every_model: bool = True
    ignored: frozenset[str] = frozenset()
    """Parameters that it accepts and then does nothing with."""


GENERIC = Kind("generic")
OPENAI = Kind(
    "openai",
    host="api.openai.com",
    key_variable="OPENAI_API_KEY",
    limit_field="max_completion_tokens",
    image_formats=WITH_WEBP,
)
OPENROUTER = Kind(
    "openrouter", host="openrouter.ai", key_variable="OPENROUTER_API_KEY", image_formats=WITH_WEBP
)
GEMINI = Kind(
    "gemini",
    host="generativelanguage.googleapis.com",
    key_variable="GEMINI_API_KEY",
    image_formats=WITH_WEBP,
)
ANTHROPIC = Kind(
    "anthropic",
    host="api.anthropic.com",
    key_variable="ANTHROPIC_API_KEY",
    lists_every_model=False,
    ignored=frozenset({"response_format", "reasoning_effort"}),
)
VLLM = Kind("vllm", owner="vllm", limit_field="max_completion_tokens")
SGLANG = Kind("sglang", owner="sglang", limit_field="max_completion_tokens")
LLAMA_CPP = Kind("llama.cpp", owner="llamacpp", lists_every_model=False)
OLLAMA = Kind(
    "ollama", owner="library", image_formats=WITH_WEBP, ignored=frozenset({"max_completion_tokens"})
)
TRANSFORMERS = Kind(
    "transformers",
    lists_every_model=False,
    ignored=frozenset({"response_format", "reasoning_effort", "presence_penalty", "logprobs", "n"}),
)
SELF_HOSTED = (VLLM, SGLANG, LLAMA_CPP, OLLAMA, TRANSFORMERS)
KINDS = (OPENAI, OPENROUTER, GEMINI, ANTHROPIC, *SELF_HOSTED, GENERIC)


def kind_named(name: str) -> Kind:
    spellings = {_letters(kind.name): kind for kind in KINDS}
    spellings |= {"llamaserver": LLAMA_CPP, "transformersserve": TRANSFORMERS}
    if kind := spellings.get(_letters(name)):
        return kind
    raise UsageError(f"unknown `server` '{name}': {suggest(name, (k.name for k in KINDS))}")


def kind_at(host: str) -> Kind | None:
    """The vendor whose host this is. Regional hosts, such as eu.api.openai.com, count."""
    return next((k for k in KINDS if k.host and f".{host}".endswith(f".{k.host}")), None)


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())

"""A local candidate's settings, checked without torch."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_vlm.backends.local.source import Source, parse_backend, parse_source
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import UsageError, suggest

DTYPES = {"bfloat16": "bf16", "float16": "fp16", "float32": "fp32"}
QUANTIZATIONS = ("int8", "int4")


@dataclass(frozen=True)
class Settings:
    model: Source
    adapter: Source | None
    device: str | None
    dtype: str | None
    """None leaves the choice to the machine, as for `device`."""
    quantization: str | None
    generation: dict[str, Any]
    template_kwargs: dict[str, Any]
    processor_kwargs: dict[str, Any]
    seed: int | None


def read_settings(candidate: Candidate, root: Path) -> Settings:
    def refuse(problem: str) -> UsageError:
        return UsageError(f"candidate '{candidate.name or candidate.backend}': {problem}")

    dtype = {short: name for name, short in DTYPES.items()}.get(candidate.dtype or "")
    dtype = dtype or candidate.dtype
    if dtype not in (None, "auto", *DTYPES):
        raise refuse(f"unknown dtype '{dtype}': {suggest(str(dtype), DTYPES)}")
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", candidate.device or "auto"):
        raise refuse(f"unknown device '{candidate.device}': use cpu, mps, cuda or cuda:N")
    if candidate.quantization not in (None, *QUANTIZATIONS):
        word = str(candidate.quantization)
        raise refuse(f"unknown quantization '{word}': {suggest(word, QUANTIZATIONS)}")
    if candidate.structured_output == "native_only":
        raise refuse('a local model can\'t enforce a schema: use structured_output = "prompt"')

    generation = dict(candidate.parameters)
    if limits := {"max_tokens", "max_new_tokens", "max_length"} & set(generation):
        raise refuse(f"set `max_tokens` on the candidate, not `{min(limits)}` in `parameters`")
    tables = [generation.pop(name, {}) for name in ("chat_template_kwargs", "processor_kwargs")]
    if not all(isinstance(table, dict) for table in tables):
        raise refuse("`chat_template_kwargs` and `processor_kwargs` must be tables")
    temperature = generation.pop("temperature", 0)
    if not isinstance(temperature, int | float) or temperature < 0:
        raise refuse("`temperature` must be a number, 0 or more")
    if temperature:  # as at an endpoint, a temperature asks for sampling
        generation = {"do_sample": True, "temperature": float(temperature), **generation}
    seed = generation.pop("seed", None)
    return Settings(
        model=parse_backend(candidate.backend, root),
        adapter=parse_source(candidate.adapter.removeprefix("hf:"), root)
        if candidate.adapter
        else None,
        device=None if candidate.device == "auto" else candidate.device,
        dtype=None if dtype == "auto" else dtype,
        quantization=candidate.quantization,
        generation={"do_sample": False, **generation},
        template_kwargs=tables[0],
        processor_kwargs=tables[1],
        seed=seed,
    )

"""What torch and transformers raise, as typed failures."""

import re
from pathlib import Path

from pytest_vlm.core.errors import Failure

_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory|ALLOC_FAILED")
_FOLDERS = re.compile(r"(?<![\w:/.])(?:[A-Za-z]:)?[/\\](?:[^\s/\\'\"]+[/\\])+")


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and bool(_OUT_OF_MEMORY.search(str(error)))
    )


def describe(error: BaseException) -> str:
    """One line for a record, which holds no absolute path."""
    lines = str(error).replace(str(Path.home()), "").strip().splitlines() or [""]
    return f"{type(error).__name__}: {_FOLDERS.sub('', lines[0])[:400]}"


def load_failure(name: str, error: Exception) -> Failure:
    if isinstance(error, Failure):
        return Failure(error.kind, str(error), fatal=True)
    remedy = " Use a smaller model or dtype, or `quantization`." if is_out_of_memory(error) else ""
    return Failure("load_error", f"could not load {name}: {describe(error)}{remedy}", fatal=True)


def generation_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if is_out_of_memory(error):
        return Failure(
            "out_of_memory",
            "this task alone does not fit in memory: lower `max_image_side`, `video_frames` or "
            f"`max_tokens`, or set `quantization` ({describe(error)})",
        )
    return Failure("generation_error", describe(error), transient=True)

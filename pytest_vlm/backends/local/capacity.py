"""How much room a model takes, told without loading it."""

import json
import math
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pytest_vlm.backends.local.files import gather, weight_files
from pytest_vlm.backends.local.machine import likely_device, recall_placement
from pytest_vlm.backends.local.settings import read_settings
from pytest_vlm.backends.local.source import on_disk
from pytest_vlm.core.candidate import Candidate

WORKING_BYTES = 2 * 2**30  # torch itself, activations and caches


@dataclass(frozen=True)
class Footprint:
    """None stands for unknown: a repository that is no preset and is not downloaded yet."""

    memory_bytes: int | None
    download_bytes: int | None
    """0 if the model is here."""


def footprint(candidate: Candidate, root: Path | None = None) -> Footprint:
    root = root or Path.cwd()
    settings = read_settings(candidate, root)
    preset = None if isinstance(settings.model, Path) else settings.model
    files = gather(settings.model, settings.adapter, root, lambda s: on_disk(s, quick=False))
    count = (candidate.size_b or preset.size_b or 0) * 1e9 if preset else 0
    download = preset.download_bytes if preset else None
    if files:
        count, download = sum(map(_parameter_count, weight_files(files.base))), 0
    dtype = settings.dtype or (recall_placement(settings) or {}).get("dtype", "float32")
    weights = int(count * (4 if dtype == "float32" else 2))
    return Footprint(weights + WORKING_BYTES if weights else None, download)


def copies_that_fit(candidate: Candidate, root: Path | None = None) -> int:
    """How many processes can each hold this model: one a GPU, else as cores and memory allow."""
    import psutil

    settings = read_settings(candidate, root or Path.cwd())
    device = likely_device(settings)
    if device == "cuda" and (gpus := _gpu_count()):
        return gpus
    needed = footprint(candidate, root).memory_bytes
    if device != "cpu" or needed is None:
        return 1
    cores = psutil.cpu_count(logical=False) or 1
    return max(1, min(cores, psutil.virtual_memory().available // needed))


def _parameter_count(path: Path) -> int:
    if path.suffix == ".safetensors":
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            if 0 < length < min(2**27, path.stat().st_size):
                tensors = json.loads(file.read(length))
                tensors.pop("__metadata__", None)
                return sum(math.prod(tensor["shape"]) for tensor in tensors.values())
    return path.stat().st_size // 2


def _gpu_count() -> int:
    program = shutil.which("nvidia-smi")
    if program is None:
        return 0
    listing = subprocess.run([program, "-L"], capture_output=True, check=False).stdout
    count = sum(line.startswith(b"GPU ") for line in listing.splitlines())
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return count
    return min(count, sum(name not in ("", "-1") for name in visible.split(",")))

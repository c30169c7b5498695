"""torch, the device, and room for a model."""

import os
import shutil
from collections.abc import Generator, Iterator
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from pytest_vlm.backends.local import footprint
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import VlmError, missing_extra
from pytest_vlm.operations.doctor.finding import Finding, problem, warning
from pytest_vlm.operations.doctor.installation import unmet
from pytest_vlm.operations.doctor.probes import Torch, ask_torch, nvidia_gpus

PYTORCH = "https://pytorch.org/get-started/locally/"


def check_torch(device: str | None = None) -> Generator[Finding, None, Torch | None]:
    if not find_spec("torch"):
        return None
    try:
        torch = ask_torch(device)
    except VlmError as error:
        yield problem("torch", str(error), f"install torch and torchvision together: {PYTORCH}")
        return None
    yield Finding(
        "torch", f"{torch.version}, " + (f"CUDA {torch.cuda}" if torch.cuda else "no CUDA")
    )
    yield _check_device(torch, chosen=device not in (None, "auto"))
    if torch.dtype == "bfloat16":
        yield Finding("bf16", "supported, and the default")
    else:
        yield Finding("bf16", f"not in this hardware, so the default is {torch.dtype}")
    return torch


def check_local_model(candidate: Candidate, root: Path) -> Iterator[Finding]:
    if lacking := unmet("local"):
        yield problem("Extra: local", lacking, missing_extra("local", "this model"))
    torch = yield from check_torch(candidate.device)
    if torch is None:
        return
    dtype = torch.dtype if candidate.dtype in (None, "auto") else candidate.dtype
    if dtype in ("bfloat16", "bf16") and torch.dtype != "bfloat16":
        yield warning("dtype", "bfloat16 is emulated here, and slow", "leave `dtype` out")
    if candidate.quantization and torch.device == "cuda" and not find_spec("bitsandbytes"):
        yield problem("Quantization", "no bitsandbytes", "run `pip install bitsandbytes`")
    room = footprint(replace(candidate, dtype=dtype), root)
    yield _check_memory(room.memory_bytes, torch, quantized=bool(candidate.quantization))
    yield _check_disk(room.download_bytes)


def _check_device(torch: Torch, chosen: bool) -> Finding:
    gpus = [] if chosen or torch.device != "cpu" else nvidia_gpus()
    if not gpus:
        return Finding("Device", f"{torch.device} ({torch.processor})")
    if not torch.cuda:
        found = f"this torch is CPU-only, so the {gpus[0]} goes unused"
        return warning("Device", found, f"install a CUDA build of torch: {PYTORCH}")
    remedy = f"update the NVIDIA driver to one for CUDA {torch.cuda}, or install an older build"
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        remedy = f"unset CUDA_VISIBLE_DEVICES, or {remedy}"
    return warning("Device", f"torch can't use the {gpus[0]}", remedy)


def _check_memory(needed: int | None, torch: Torch, quantized: bool) -> Finding:
    free = f"{_gigabytes(torch.free_bytes)} free on {torch.device}"
    if needed is None:
        return warning("Memory", f"{free}; the model's size is unknown", "set its `size_b`")
    found = f"needs about {_gigabytes(needed)}{' before quantization' * quantized}; {free}"
    if needed <= torch.free_bytes:
        return Finding("Memory", found)
    remedy = "close other programs, set `quantization`, or choose a smaller model"
    return (warning if quantized else problem)("Memory", found, remedy)


def _check_disk(needed: int | None) -> Finding:
    if needed == 0:
        return Finding("Disk", "the model is here: nothing to download")
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE).absolute()
    free = shutil.disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free
    size = _gigabytes(needed) if needed else "of unknown size"
    found = f"the download is {size}; {_gigabytes(free)} free in the Hugging Face cache"
    if constants.HF_HUB_OFFLINE:
        return problem("Disk", "the model isn't downloaded", "unset HF_HUB_OFFLINE")
    if needed and needed > free:
        return problem("Disk", found, "make room, or set HF_HOME to a folder on a larger disk")
    return Finding("Disk", found)


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"

"""Asking torch and the GPU driver, in processes of their own: a broken torch may crash."""

import shutil
import subprocess
import sys
from functools import cache

import msgspec
from msgspec import Struct

from pytest_vlm.core.errors import VlmError

SECONDS = 120
SCRIPT = """
import json, pathlib, sys
import torch, torchvision
from pytest_vlm.backends.local.device import Device
from pytest_vlm.backends.local.settings import read_settings
from pytest_vlm.core.candidate import Candidate

candidate = Candidate(backend="smolvlm2", device=sys.argv[1])
device = Device(read_settings(candidate, pathlib.Path()))
torch.ones(1, device=device.torch).add(1).item()
facts = dict(version=torch.__version__, cuda=torch.version.cuda, free_bytes=device.free_bytes())
print(json.dumps(facts | device.placement))
"""


class Torch(Struct, frozen=True):
    version: str
    cuda: str | None
    """The CUDA version that it was built for."""
    device: str
    processor: str
    dtype: str
    """The quickest there."""
    free_bytes: int


@cache
def ask_torch(device: str | None) -> Torch:
    """Where a model would run. Raises VlmError with the last words of a torch that fails."""
    done = _run(sys.executable, "-P", "-c", SCRIPT, device or "auto")
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2].rpartition("Failure: ")[2]
        raise VlmError(last or f"it crashed with exit code {done.returncode}")
    return msgspec.json.decode(done.stdout.strip().rpartition("\n")[2], type=Torch)


def nvidia_gpus() -> list[str]:
    """As the driver sees them, whatever torch makes of them."""
    program = shutil.which("nvidia-smi")
    done = _run(program, "--query-gpu=name", "--format=csv,noheader") if program else None
    return done.stdout.splitlines() if done and not done.returncode else []


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", timeout=SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", type(error).__name__)

"""Where a model runs, in which dtype, and how much memory it takes there."""

import ctypes
import gc
import platform
import sys
import threading
from typing import Any

import psutil
import torch

from pytest_vlm.backends.local.machine import max_batch
from pytest_vlm.backends.local.settings import Settings
from pytest_vlm.core.errors import Failure

CORES = torch.get_num_threads()  # read once: torch has applied OMP_NUM_THREADS and affinity
SAMPLE_SECONDS = 0.02


def cpu_has(feature: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(feature))


class Device:
    def __init__(self, settings: Settings, worker: int = 0, workers: int = 1) -> None:
        self.torch = _choose(settings.device, worker)
        self.kind = self.torch.type
        self.dtype: torch.dtype = getattr(torch, settings.dtype or self._quickest_dtype())
        self.threads = max(1, CORES // workers)
        self.max_batch = max_batch(self.kind)
        own_gpus = self.kind == "cuda" and ":" not in (settings.device or "")
        devices = torch.cuda.device_count() if own_gpus else 1
        self.tenants = len(range(worker % devices, workers, devices))
        self.shared = self.tenants > 1
        use_threads(self.threads)
        if self.kind == "cuda":
            torch.cuda.set_device(self.torch)

    @property
    def placement(self) -> dict[str, Any]:
        """What can change an answer. Kernels differ between processors, and so does rounding."""
        if self.kind == "cuda":
            processor = torch.cuda.get_device_name(self.torch)
        else:
            processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        dtype = str(self.dtype).removeprefix("torch.")
        return {"device": self.kind, "dtype": dtype, "processor": processor}

    def _quickest_dtype(self) -> str:
        if self.kind == "cuda":
            return "bfloat16" if torch.cuda.get_device_capability(self.torch)[0] >= 8 else "float16"
        if self.kind == "mps":
            return "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float16"
        # Without instructions for it, bfloat16 is several times slower than float32.
        return "bfloat16" if cpu_has("avx512_bf16") else "float32"

    def synchronize(self) -> None:
        if self.kind != "cpu":
            getattr(torch, self.kind).synchronize()

    def used_bytes(self) -> int:
        if self.kind == "cuda":
            return torch.cuda.memory_allocated(self.torch)
        if self.kind == "mps":
            return torch.mps.current_allocated_memory()
        return psutil.Process().memory_info().rss

    def free_bytes(self) -> int:
        """This process's share of what is left."""
        if self.kind == "cuda":
            idle = torch.cuda.memory_reserved(self.torch) - self.used_bytes()
            return torch.cuda.mem_get_info(self.torch)[0] // self.tenants + idle
        return psutil.virtual_memory().available // self.tenants

    def release(self) -> None:
        """Hand freed memory back, so that it counts against nothing that runs next."""
        gc.collect()
        if self.kind != "cpu":
            getattr(torch, self.kind).empty_cache()
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)


def use_threads(count: int) -> None:
    """Set how many cores torch uses for work that this thread starts."""
    torch.get_num_threads()  # a thread's first call takes over the count that was set last
    torch.set_num_threads(count)


@torch.inference_mode(False)
def unmap(network: torch.nn.Module) -> None:
    """Copy what is left of a checkpoint: one tensor keeps its whole mapped file in memory."""
    for parameter in network.parameters():
        parameter.data = parameter.data.clone()


def _choose(wanted: str | None, worker: int) -> torch.device:
    cuda, mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    device = torch.device(wanted or ("cuda" if cuda else "mps" if mps else "cpu"))
    count = {"cuda": torch.cuda.device_count() if cuda else 0, "mps": int(mps), "cpu": 1}
    if (device.index or 0) >= count[device.type]:
        raise Failure(
            "load_error",
            f"torch finds no device '{wanted}': leave `device` out, or see `pytest-vlm doctor`",
        )
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", worker % count["cuda"])
    return device


class PeakMemory:
    """The most memory in use from now on: counted by CUDA's allocator, and sampled elsewhere."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._peak = 0
        self._done = threading.Event()
        if device.kind == "cuda":
            torch.cuda.reset_peak_memory_stats(device.torch)
        else:
            threading.Thread(target=self._sample, name="pytest-vlm memory", daemon=True).start()

    def _sample(self) -> None:
        while not self._done.wait(SAMPLE_SECONDS):
            self.mib()

    def mib(self) -> float:
        if self._device.kind == "cuda":
            return torch.cuda.max_memory_allocated(self._device.torch) / 2**20
        self._peak = max(self._device.used_bytes(), self._peak)
        return self._peak / 2**20

    def close(self) -> None:
        self._done.set()

"""The least time that this processor's matrix units allow for one page.

Run as a process of its own, it prints the peak in FLOPS.
"""

import sys
import time
from functools import cache
from pathlib import Path

from benchmarks.rows import time_process

# SmolVLM2-500M: 13 tiles of 1,024 patches through 12 layers, then 880 tokens through 32.
TILE_FLOP = 12 * 1024 * (2 * 12 * 768**2 + 4 * 1024 * 768) + 2 * 1024 * 768 * (768 + 960)
TEXT_FLOP = 32 * 880 * (2 * 960 * (2 * 960 + 2 * 320 + 3 * 2560) + 2 * 880 * 960)
PAGE_FLOP = 13 * TILE_FLOP + TEXT_FLOP


@cache
def page_seconds() -> float:
    command = [sys.executable, "-m", "benchmarks.local.floor"]
    return PAGE_FLOP / float(time_process(command, Path(__file__).parents[2]).output.split()[-1])


def _peak() -> float:
    """The best of torch's own matmul and oneDNN's, in each dtype that the processor has."""
    import torch

    from pytest_vlm.backends.local.device import cpu_has
    from pytest_vlm.backends.local.tuned.kernels import PackedLinear

    best = 0.0
    for dtype in [torch.float32] + [torch.bfloat16] * cpu_has("avx512_bf16"):
        linear = torch.nn.Linear(768, 3072, dtype=dtype).requires_grad_(False)
        x = torch.randn(2048, 768, dtype=dtype)
        for layer in [linear, PackedLinear(linear)] if cpu_has("avx2") else [linear]:
            for _ in range(30):
                started = time.perf_counter()
                layer(x)
                best = max(best, 2 * 2048 * 768 * 3072 / (time.perf_counter() - started))
    return best


if __name__ == "__main__":
    print(_peak())

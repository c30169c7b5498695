"""A CUDA GPU: Qwen3-VL-2B's shape with random weights, and distinct images."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.local.overhead import overhead
from benchmarks.local.rig import Line, new_folder, run_loop, run_ours
from benchmarks.rows import Row

IMAGES, NEW_TOKENS, LOOP_SAMPLE = 1000, 64, 40


@cache
def gpu_name() -> str | None:
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else None


@cache
def model() -> Path:
    import torch

    from benchmarks.local.random_models import QWEN_2B, save_qwen

    with torch.device("cuda"):
        folder = save_qwen(new_folder(), QWEN_2B, ends=False)
    torch.cuda.empty_cache()
    return folder


@cache
def tasks() -> list[Line]:
    folder, lines = new_folder(), []
    for number in range(IMAGES):
        pixels = np.random.default_rng(number).integers(0, 256, (28, 28, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((448, 448)).save(path := folder / f"{number}.jpg")
        lines.append({"id": str(number), "prompt": "Describe the picture.", "media": [str(path)]})
    return lines


def batching() -> Iterator[Row]:
    if not gpu_name():
        return
    ours = run_ours(tasks(), f"hf:{model()}", "--vlm-fast", f"--vlm-max-tokens={NEW_TOKENS}")
    loop = run_loop(tasks()[:LOOP_SAMPLE], model(), NEW_TOKENS)
    theirs = loop.scaled_to(tasks()[:1], tasks()[1:])  # its slow first task counts once
    # Random weights leave near ties that rounding decides, so only the lengths must agree.
    whole = sum(record.output_tokens == NEW_TOKENS for record in ours.records) == IMAGES
    yield Row(
        f"{gpu_name()}, Qwen3-VL-2B's shape, {IMAGES:,} images, {NEW_TOKENS} new tokens each",
        "8 times as fast as the plain loop",
        f"{theirs / ours.seconds:.1f} times: {ours.seconds:.0f} s "
        f"({ours.working_seconds:.0f} s once loaded) against {theirs:.0f} s",
        whole and theirs / ours.seconds >= 8,
    )


def measure_mode() -> Iterator[Row]:
    if gpu_name():
        yield overhead(f"{gpu_name()}: measure mode's latency", tasks()[:24], model(), NEW_TOKENS)

"""Batching on a CUDA GPU: Qwen3-VL-2B's shape with random weights, and distinct images."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.local.rig import new_folder, run_loop, run_ours, same_texts
from benchmarks.rows import Row

IMAGES, NEW_TOKENS = 1000, 64
WORK = f"CUDA, Qwen3-VL-2B's shape, {IMAGES:,} images, {NEW_TOKENS} new tokens each"
TARGET = "8 times as fast as the plain loop"


def batching() -> Iterator[Row]:
    import torch

    from benchmarks.local.random_models import QWEN_2B, save_qwen

    if torch.cuda.is_available():
        yield compare(save_qwen(new_folder(), QWEN_2B, ends=False), IMAGES)
    else:
        yield Row(WORK, TARGET, "not timed: this machine has no CUDA GPU", None)


def compare(model: Path, images: int) -> Row:
    folder, lines = new_folder(), []
    for number in range(images):
        pixels = np.random.default_rng(number).integers(0, 256, (28, 28, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((448, 448)).save(path := folder / f"{number}.jpg")
        lines.append({"id": str(number), "prompt": "Describe the picture.", "media": [str(path)]})
    ours = run_ours(lines, f"hf:{model}", "--vlm-fast", f"--vlm-max-tokens={NEW_TOKENS}")
    loop = run_loop(lines[::10], model, NEW_TOKENS)
    theirs = loop.scaled_to(lines)
    # Random weights leave near ties that rounding decides, so only the lengths must agree.
    whole = all(record.output_tokens == NEW_TOKENS for record in ours.records)
    same, compared = same_texts(ours.texts, loop.texts)
    measured = f"{theirs / ours.seconds:.1f} times: {ours.seconds:.0f} s against {theirs:.0f} s"
    measured += f"; {same} of {compared} answers word for word"
    return Row(WORK, TARGET, measured, whole and theirs / ours.seconds >= 8)

"""Draws the shipped benchmark from a seed, so that every answer is true by construction.

This file imports nothing heavy: the plugin reads `TAGS` to register them as markers.
"""

from importlib import import_module
from pathlib import Path

SHIPPED_SEED = 0
FAMILIES = (
    "ocr",
    "documents",
    "tables",
    "charts",
    "counting",
    "spatial",
    "comparison",
    "boxes",
    "receipts",
    "video",
    "robustness",
)
TAGS = (
    *FAMILIES,
    *("bar", "line"),
    *("video_order", "video_motion", "video_counting"),
    *("small", "faint", "cluttered", "occluded"),
    *("easy", "medium", "hard"),
    "demo",
)


def generate(seed: int, folder: Path, overwrite: bool = False) -> int:
    """Write a task file for each family, with its media, and return the number of tasks."""
    from pytest_vlm.tasks.generator.bundle import Bundle
    from pytest_vlm.tasks.generator.dealer import Dealer

    bundle = Bundle()
    for family in FAMILIES:
        module = import_module(f"{__name__}.families.{family}")
        bundle.add(family, module.scenes(Dealer(f"{seed}/{family}")))
    bundle.write(folder, overwrite)
    return sum(map(len, bundle.tasks.values()))

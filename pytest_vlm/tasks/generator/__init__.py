"""Draws the shipped benchmark from a seed, so that every answer is true by construction."""

from importlib import import_module
from pathlib import Path

from pytest_vlm.core.shipped_tags import FAMILIES
from pytest_vlm.tasks.generator.bundle import Bundle
from pytest_vlm.tasks.generator.dealer import Dealer

SHIPPED_SEED = 0


def generate(seed: int, folder: Path, overwrite: bool = False) -> int:
    """Write a task file for each family, with its media, and return the number of tasks."""
    bundle = Bundle()
    for family in FAMILIES:
        module = import_module(f"{__name__}.families.{family}")
        bundle.add(family, module.scenes(Dealer(f"{seed}/{family}")))
    bundle.write(folder, overwrite)
    return sum(map(len, bundle.tasks.values()))

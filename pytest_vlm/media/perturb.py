"""Damage of the kinds that pictures meet, in proportion to their size."""

from __future__ import annotations

import math
from collections.abc import Callable
from io import BytesIO
from random import Random
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

    from pytest_vlm.media.limits import Size

PERTURBATIONS = ("blur", "jpeg", "rotate", "downscale", "noise", "blank")
MOVES_BOXES = frozenset({"rotate"})
"""Under these an expected box is no longer where its object is, so box tasks can't be scored."""


def perturbed_size(name: str | None, size: Size) -> Size:
    return (max(1, size[0] // 3), max(1, size[1] // 3)) if name == "downscale" else size


def perturber(name: str, seed: str, index: int) -> Callable[[Image], Image]:
    """What damages a file's picture number `index`, once that has its `perturbed_size`."""
    damage: dict[str, Callable[[Image], Image]] = {
        "blur": _blur,
        "jpeg": _jpeg,
        "rotate": lambda image: _rotate(image, Random(seed)),  # a clip's frames tilt alike
        "downscale": lambda image: image,
        "noise": lambda image: _noise(image, Random(f"{seed}/{index}")),
        "blank": lambda image: image.point(lambda _level: 128),
    }
    return damage[name]


def _blur(image: Image) -> Image:
    from PIL.ImageFilter import GaussianBlur

    return image.filter(GaussianBlur(max(1, max(image.size) / 400)))


def _jpeg(image: Image) -> Image:
    from PIL.JpegImagePlugin import JpegImageFile

    file = BytesIO()
    image.save(file, "JPEG", quality=10)
    return JpegImageFile(BytesIO(file.getvalue())).copy()


def _rotate(image: Image, random: Random) -> Image:
    """A tilt, as of a hand-held photo: left stays left, and no corner is cut off."""
    from PIL.Image import Resampling
    from PIL.ImageOps import pad

    degrees = math.copysign(random.uniform(8, 15), random.random() - 0.5)
    tilted = image.rotate(degrees, Resampling.BICUBIC, expand=True, fillcolor="white")
    return pad(tilted, image.size, color="white")


def _noise(image: Image, random: Random) -> Image:
    import numpy as np
    from PIL.Image import fromarray

    generator = np.random.default_rng(random.getrandbits(64))
    levels = generator.standard_normal((image.height, image.width, 3), dtype=np.float32)
    levels *= 25
    levels += np.asarray(image)
    return fromarray(levels.clip(0, 255, out=levels).astype(np.uint8))

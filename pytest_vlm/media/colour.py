"""Pixels of any mode and colour profile -> the opaque 8-bit sRGB that a viewer shows."""

from __future__ import annotations

from functools import lru_cache
from io import BytesIO
from itertools import product
from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_SAME_COLOUR = 3  # the many sRGB profiles differ by this much, out of 255


def to_srgb(image: Image.Image, profile: bytes = b"") -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_8_bits(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if transform := srgb_transform(profile, image.mode):
        image = transform.apply(image)
    if alpha:
        ground = Image.new("RGB", image.size, "white")
        ground.paste(image, mask=alpha)
        return ground
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def srgb_transform(profile: bytes, mode: str) -> ImageCmsTransform | None:
    """None where the pixels are sRGB already, or the profile is of no use to a viewer either."""
    if not profile or mode not in ("RGB", "CMYK"):
        return None
    from PIL import ImageCms

    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        before = bytes(level for rgb in product((40, 128, 215), repeat=3) for level in rgb)
        after = transform.apply(Image.frombytes("RGB", (27, 1), before)).tobytes()
        if all(abs(a - b) <= _SAME_COLOUR for a, b in zip(before, after, strict=True)):
            return None
    return transform


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey, which Pillow's own conversion would clip to white."""
    import numpy as np

    samples = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0)
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:  # 32-bit samples state no range
        peak = float(samples.max())
        white = next((usual for usual in (1.0, 255.0, 65535.0) if peak <= usual), peak)
    if (clear := image.info.get("transparency")) is not None:
        samples[samples == clear] = white
    return Image.fromarray((samples * (255 / white)).round().clip(0, 255).astype(np.uint8))

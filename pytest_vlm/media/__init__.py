"""A path or URL -> upright RGB pictures. Decoders are imported when a file first needs them."""

from pytest_vlm.media.kinds import MEDIA_SUFFIXES, suffix_of
from pytest_vlm.media.locate import is_url, locate, path_label
from pytest_vlm.media.perturb import MOVES_BOXES, PERTURBATIONS
from pytest_vlm.media.store import MediaStore

__all__ = [
    "MEDIA_SUFFIXES",
    "MOVES_BOXES",
    "PERTURBATIONS",
    "MediaStore",
    "is_url",
    "locate",
    "path_label",
    "suffix_of",
]

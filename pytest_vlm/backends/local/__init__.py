"""Models that run on this machine, through transformers. Importing this imports no torch."""

from pytest_vlm.backends.local.backend import LocalBackend
from pytest_vlm.backends.local.capacity import Footprint, copies_that_fit, footprint
from pytest_vlm.backends.local.source import PRESETS

__all__ = ["PRESETS", "Footprint", "LocalBackend", "copies_that_fit", "footprint"]

"""Fast mode's path: shared work done once, the quickest kernels, and batched decoding."""

from pytest_vlm.backends.local.tuned.scheduler import Scheduler
from pytest_vlm.backends.local.tuned.support import obstacle

__all__ = ["Scheduler", "obstacle"]

"""What a load found out about this machine, recalled without torch."""

import os
import platform
import shutil
from typing import Any

from pytest_vlm.backends.local import memo
from pytest_vlm.backends.local.settings import Settings
from pytest_vlm.core.libraries import MODEL_LIBRARIES, library_versions


def max_batch(device: str) -> int:
    """The most sequences decoded together. Free memory may allow fewer."""
    return 128 if device.startswith("cuda") else 16


def _key(settings: Settings) -> list[object]:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    torch = library_versions(MODEL_LIBRARIES).get("torch")
    return ["placement", platform.node(), torch, visible, settings.device, settings.dtype]


def recall_placement(settings: Settings) -> dict[str, Any] | None:
    """The `device`, `dtype` and `processor` that these settings came to on this machine."""
    placement: dict[str, Any] | None = memo.recall(_key(settings))
    return placement


def likely_device(settings: Settings) -> str:
    known = settings.device or (recall_placement(settings) or {}).get("device")
    return known or ("cuda" if shutil.which("nvidia-smi") else "cpu")


def remember_placement(settings: Settings, placement: dict[str, Any]) -> None:
    if recall_placement(settings) != placement:
        memo.remember(_key(settings), placement)

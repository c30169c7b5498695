"""The files of a model and its adapter, and their digests."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_vlm.backends.local.memo import file_digest
from pytest_vlm.backends.local.source import PRESETS, Source, label, parse_source
from pytest_vlm.core.errors import UsageError

ADAPTER_CONFIG = "adapter_config.json"
SETTINGS_PATTERNS = ("*.json", "*.jinja", "*.txt", "*.model", "*.tiktoken")


def weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.safetensors")) or sorted(folder.glob("*model*.bin"))


@dataclass(frozen=True)
class ModelFiles:
    base: Path
    base_source: Source
    adapter: Path | None = None
    adapter_source: Source | None = None

    def digests(self, *, quick: bool = False) -> dict[str, Any] | None:
        """The digest of each file that can change an answer. None if `quick` and one is unknown."""
        found = {}
        for part, folder in (("model", self.base), ("adapter", self.adapter)):
            if folder is None:
                continue
            weights = {path.name: file_digest(path, quick=quick) for path in weight_files(folder)}
            if not weights or None in weights.values():
                return None
            found[part] = {"weights": weights, "settings": _settings_digest(folder)}
        return found


def gather(
    model: Source, adapter: Source | None, root: Path, find: Callable[[Source], Path | None]
) -> ModelFiles | None:
    """Follow an adapter to its base. None if `find` gives no folder for one of them."""
    folder = find(model)
    if folder is None:
        return None
    if adapter is None and (folder / ADAPTER_CONFIG).is_file():
        if (folder / "config.json").is_file() and any(folder.glob("model*.safetensors")):
            return ModelFiles(folder, model)  # a whole model: transformers adds the adapter itself
        return gather(_base_of(folder, model, root), model, root, find)
    if not (folder / "config.json").is_file():
        raise UsageError(f"'{label(model)}' has no config.json, so it is no transformers model")
    if adapter is None:
        return ModelFiles(folder, model)
    adapter_folder = find(adapter)
    if adapter_folder and not (adapter_folder / ADAPTER_CONFIG).is_file():
        raise UsageError(f"adapter '{label(adapter)}' has no {ADAPTER_CONFIG}: save it with peft")
    return ModelFiles(folder, model, adapter_folder, adapter) if adapter_folder else None


def _base_of(folder: Path, adapter: Source, root: Path) -> Source:
    try:
        config = json.loads((folder / ADAPTER_CONFIG).read_bytes())
        name, revision = config["base_model_name_or_path"], config.get("revision")
        presets = {preset.repository: preset for preset in PRESETS.values()}
        if name in presets and not revision:
            return presets[name]
        return parse_source(f"{name}@{revision}" if revision else name, root)
    except (ValueError, KeyError, TypeError, UsageError) as error:
        raise UsageError(
            f"the base model of adapter '{label(adapter)}' can't be found from its "
            f"{ADAPTER_CONFIG} ({error}): name the base in `backend`, and the adapter in `adapter`"
        ) from None


def _settings_digest(folder: Path) -> str:
    paths = sorted(path for pattern in SETTINGS_PATTERNS for path in folder.glob(pattern))
    listing = [(path.name, file_digest(path)) for path in paths]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()

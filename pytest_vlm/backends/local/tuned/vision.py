"""The vision encoder, run once for each distinct tile."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from pytest_vlm.backends.local.device import Device
from pytest_vlm.backends.local.tuned.families import Family, Tile
from pytest_vlm.backends.local.tuned.preparing import single_core_pool
from pytest_vlm.core.lru import Lru

VALUES_A_PASS = 2**25  # on a GPU: about 40 of SmolVLM's tiles


class Vision:
    def __init__(self, family: Family, device: Device, cache_bytes: int) -> None:
        self.cache: Lru[Tensor] = Lru(cache_bytes)
        self.values_a_pass = VALUES_A_PASS if device.kind != "cpu" else 0
        self._family = family
        # A tile to a core beats all cores on a tile: no core waits, and each keeps its own cache.
        self._lanes = device.threads if device.kind == "cpu" else 1
        self._pool = single_core_pool(self._lanes, "pytest-vlm vision")

    def features(self, tiles: Sequence[Tile], check: Callable[[], None]) -> list[Tensor]:
        """`check` is called between tiles, and raises to stop."""
        known = {t.key: found for t in tiles if (found := self.cache.get(t.key)) is not None}
        new = list({tile.key: tile for tile in tiles if tile.key not in known}.values())

        @torch.inference_mode()
        def encode(batch: list[Tile]) -> list[tuple[Tile, Tensor]]:
            check()
            return list(zip(batch, self._family.encode(batch), strict=True))

        # Tiles too few to fill the lanes get all the cores, one after another.
        even = len(new) - len(new) % self._lanes if self._lanes > 1 else 0
        in_lanes = self._pool.map(encode, [[tile] for tile in new[:even]])
        for results in (in_lanes, map(encode, self._batches(new[even:]))):
            for tile, features in (pair for batch in results for pair in batch):
                known[tile.key] = features
                self.cache.put(tile.key, features, features.nbytes)
        return [known[tile.key] for tile in tiles]

    def _batches(self, tiles: list[Tile]) -> Iterator[list[Tile]]:
        batch: list[Tile] = []
        for tile in tiles:
            if batch and sum(t.pixels.numel() for t in (*batch, tile)) > self.values_a_pass:
                yield batch
                batch = []
            batch.append(tile)
        if batch:
            yield batch

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

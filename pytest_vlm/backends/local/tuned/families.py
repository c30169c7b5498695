"""What differs between model families: how media split into tiles, and where tokens stand."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from transformers.utils.generic import ModelOutput


@dataclass(eq=False)
class Tile:
    """The least that the vision encoder can take by itself: a tile, a frame or a whole image."""

    modality: str
    pixels: Tensor
    layout: Tensor
    """SmolVLM's pixel mask, or Qwen's grid."""
    key: bytes = field(init=False)

    def __post_init__(self) -> None:
        digest = hashlib.sha256(self.pixels.contiguous().numpy().data)
        digest.update(self.layout.contiguous().numpy().data)
        self.key = digest.digest()


class Family(ABC):
    def __init__(self, network: Any) -> None:
        self.core = network.model
        self.device = network.device
        config = network.config
        tokens = (getattr(config, f"{kind}_token_id", None) for kind in ("image", "video"))
        self.media_tokens = torch.tensor([token for token in tokens if token is not None])

    @abstractmethod
    def tiles(self, inputs: Any) -> list[Tile]:
        """In the order of their tokens, within each modality."""

    @abstractmethod
    def encode(self, tiles: Sequence[Tile]) -> list[Tensor]:
        """Each tile's features as (levels, tokens, width). Level 0 replaces its embeddings."""

    def positions(self, inputs: Any) -> Tensor:
        """The prompt's position ids, with tokens along the last axis."""
        return torch.arange(inputs["input_ids"].shape[1])[None]

    def encoder_outputs(self, tiles: Sequence[Tile], features: Sequence[Tensor]) -> dict[str, Any]:
        """What the model takes as `mm_encoder_outputs`."""
        outputs = {}
        for modality in {tile.modality for tile in tiles}:
            own = [f for tile, f in zip(tiles, features, strict=True) if tile.modality == modality]
            first, *deeper = torch.cat(own, dim=1)
            outputs[modality] = ModelOutput(
                pooler_output=[first], deepstack_features=[[level] for level in deeper]
            )
        return outputs


class SmolVLM(Family):
    def tiles(self, inputs: Any) -> list[Tile]:
        if "pixel_values" not in inputs:
            return []
        pixels = inputs["pixel_values"].flatten(0, 1)
        masks = inputs.get("pixel_attention_mask")
        masks = torch.ones_like(pixels[:, 0]) if masks is None else masks.flatten(0, 1)
        # All-zero tiles pad the shorter of several videos, and the model skips them.
        return [Tile("image", p, m.bool()) for p, m in zip(pixels, masks, strict=True) if p.any()]

    def encode(self, tiles: Sequence[Tile]) -> list[Tensor]:
        features: dict[Tile, Tensor] = {}
        for shape in {tile.pixels.shape for tile in tiles}:
            alike = [tile for tile in tiles if tile.pixels.shape == shape]
            pixels = torch.stack([tile.pixels.to(self.device) for tile in alike])[:, None]
            masks = torch.stack([tile.layout.to(self.device) for tile in alike])[:, None]
            output = self.core.get_image_features(pixels, masks, return_dict=True)
            features.update(zip(alike, output.pooler_output, strict=True))
        return [features[tile][None].clone() for tile in tiles]


class Qwen3VL(Family):
    def tiles(self, inputs: Any) -> list[Tile]:
        tiles = []
        for modality, name in (("image", "pixel_values"), ("video", "pixel_values_videos")):
            if name in inputs:
                # The encoder attends within one step of a video's time, so each is a tile.
                grids = inputs[f"{modality}_grid_thw"]
                grids = grids.repeat_interleave(grids[:, 0], dim=0)
                grids[:, 0] = 1
                patches = inputs[name].split(grids.prod(-1).tolist())
                tiles += [Tile(modality, *pair) for pair in zip(patches, grids, strict=True)]
        return tiles

    def encode(self, tiles: Sequence[Tile]) -> list[Tensor]:
        pixels = torch.cat([tile.pixels.to(self.device) for tile in tiles])
        grids = torch.stack([tile.layout for tile in tiles]).to(self.device)
        output = self.core.get_image_features(pixels, grids, return_dict=True)
        levels = zip(output.pooler_output, *output.deepstack_features, strict=True)
        return [torch.stack(own) for own in levels]

    def positions(self, inputs: Any) -> Tensor:
        # Positions are always given, so the `rope_deltas` that the model keeps are never read.
        positions: Tensor = self.core.get_rope_index(**inputs)[0]
        return positions


FAMILIES: dict[str, type[Family]] = {"smolvlm": SmolVLM, "qwen3_vl": Qwen3VL}

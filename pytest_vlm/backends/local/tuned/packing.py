"""The keys and values of sequences that share a forward pass.

A layer's keys and values are one tensor: (2, heads, tokens, width).
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from pytest_vlm.backends.local.tuned.attention import causal

Layers = list[Tensor]
GROWTH = 64


@dataclass(eq=False)
class Span:
    """Prompt tokens that follow `past`, which may be a span earlier in the same pass."""

    ids: Tensor
    positions: Tensor
    past: Layers | None = None
    layers: Layers = field(default_factory=list)
    """Filled by the pass, past included."""


@dataclass(frozen=True)
class Prefill:
    """Spans end to end, with no padding."""

    spans: list[Span]

    def attend(self, layer: int, query: Tensor, pair: Tensor, scale: float) -> Tensor:
        lengths = [len(span.ids) for span in self.spans]
        outputs = []
        for span, asking, own in zip(
            self.spans, query.split(lengths, 1), pair.split(lengths, 2), strict=True
        ):
            whole = own.clone() if span.past is None else torch.cat([span.past[layer], own], 2)
            span.layers.append(whole)
            outputs.append(causal(asking, whole[0], whole[1], scale).transpose(0, 1))
        return torch.cat(outputs)[None]


class Slots:
    """Sequences that are being decoded, one token each a pass."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self._layers: list[Tensor] = []  # each (slots, 2, heads, tokens, width)

    def extend(self, sequences: list[Layers]) -> None:
        if not sequences:
            return
        first = len(self.lengths)
        self.lengths += [layers[0].shape[2] for layers in sequences]
        if not first:
            self._layers = [layer.new_zeros(0, *layer.shape) for layer in sequences[0]]
        self._make_room()
        for slot, layers in enumerate(sequences, first):
            for stored, layer in zip(self._layers, layers, strict=True):
                stored[slot, :, :, : layer.shape[2]] = layer
            layers.clear()

    def remove(self, slot: int) -> None:
        """The last sequence moves into its place."""
        length = self.lengths.pop()
        last = len(self.lengths)
        if slot < last:
            self.lengths[slot] = length
            for stored in self._layers:
                stored[slot, :, :, :length] = stored[last, :, :, :length]
        if not last:
            self._layers = []

    def advance(self) -> None:
        """Make room for one more token in each."""
        self.lengths = [length + 1 for length in self.lengths]
        self._make_room()
        device = self._layers[0].device
        self._slots = torch.arange(len(self.lengths), device=device)
        self._newest = torch.tensor(self.lengths, device=device) - 1
        columns = torch.arange(_rounded(max(self.lengths)), device=device)
        self._mask = (columns <= self._newest[:, None])[:, None, None]

    def attend(self, layer: int, query: Tensor, pair: Tensor, scale: float) -> Tensor:
        count, stored = len(self.lengths), self._layers[layer]
        stored[self._slots, :, :, self._newest] = pair.permute(2, 0, 1, 3)
        key, value = stored[:count, :, :, : self._mask.shape[-1]].unbind(1)
        # Heads that share keys stand as several queries of one head, so no key is repeated.
        grouped = query.transpose(0, 1).reshape(count, key.shape[1], -1, key.shape[3])
        output = scaled_dot_product_attention(grouped, key, value, self._mask, scale=scale)
        return output.reshape(1, count, -1, key.shape[3])

    def _make_room(self) -> None:
        count, tokens = len(self.lengths), _rounded(max(self.lengths))
        slots, _, heads, room, width = self._layers[0].shape
        if count <= slots and tokens <= room:
            return
        kept, columns = min(count, slots), min(tokens, room)
        for index, old in enumerate(self._layers):  # a layer at a time, to need no second copy
            # Zeros, because a masked NaN would still spread.
            self._layers[index] = old.new_zeros(-(-count // 4) * 4, 2, heads, tokens, width)
            self._layers[index][:kept, :, :, :columns] = old[:kept, :, :, :columns]


def _rounded(tokens: int) -> int:
    return -(-tokens // GROWTH) * GROWTH

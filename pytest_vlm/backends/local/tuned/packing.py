"""The keys and values of sequences that share a forward pass.

A layer's keys and values are one tensor: (2, heads, tokens, width).
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from pytest_vlm.backends.local.tuned.attention import causal, masked

Layers = list[Tensor]
GROWTH = 128


@dataclass(eq=False)
class Span:
    """Prompt tokens that follow `past`, which may be a span earlier in the same pass."""

    ids: Tensor
    positions: Tensor
    past: Layers | None = None
    layers: Layers = field(default_factory=list)
    """Its own tokens', filled by the pass."""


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
            span.layers.append(own.clone())  # a view would keep the whole pass's
            whole = own if span.past is None else torch.cat([span.past[layer], own], 2)
            outputs.append(causal(asking, whole[0], whole[1], scale).transpose(0, 1))
        return torch.cat(outputs)[None]


class Slots:
    """Sequences that are being decoded, one token each a pass."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self._layers: list[Tensor] = []  # each (2, slots, heads, tokens, width)

    def extend(self, spans: list[Span]) -> None:
        """Give each span, after its past, a slot."""
        first = len(self.lengths)
        self.lengths += [len(s.ids) + (s.past[0].shape[2] if s.past else 0) for s in spans]
        if not self._layers:
            self._layers = [layer.new_zeros(2, 0, *layer.shape[1:]) for layer in spans[0].layers]
        self._make_room()
        for slot, span in enumerate(spans, first):
            end = self.lengths[slot]
            start = end - len(span.ids)
            for index, stored in enumerate(self._layers):
                stored[:, slot, :, start:end] = span.layers[index]
                if span.past:
                    stored[:, slot, :, :start] = span.past[index]

    def remove(self, slot: int) -> None:
        """The last sequence moves into its place."""
        length = self.lengths.pop()
        last = len(self.lengths)
        if slot < last:
            self.lengths[slot] = length
            for stored in self._layers:
                stored[:, slot, :, :length] = stored[:, last, :, :length]

    def advance(self) -> None:
        """Make room for one more token in each."""
        self.lengths = [length + 1 for length in self.lengths]
        self._make_room()
        stored = self._layers[0]
        self._slots = torch.arange(len(self.lengths), device=stored.device)
        self._newest = torch.tensor(self.lengths, device=stored.device) - 1
        unused = torch.arange(stored.shape[3], device=stored.device) > self._newest[:, None]
        self._mask = stored.new_zeros(unused.shape).masked_fill(unused, -torch.inf)[:, None, None]

    def attend(self, layer: int, query: Tensor, pair: Tensor, scale: float) -> Tensor:
        count, stored = len(self.lengths), self._layers[layer]
        stored[:, self._slots, :, self._newest] = pair.permute(2, 0, 1, 3)
        key, value = stored[:, :count]
        # Heads that share keys stand as several queries of one head, so no key is repeated.
        grouped = query.transpose(0, 1).reshape(count, key.shape[1], -1, key.shape[3])
        return masked(grouped, key, value, self._mask, scale).reshape(1, count, -1, key.shape[3])

    def _make_room(self) -> None:
        count, tokens = len(self.lengths), max(self.lengths)
        _, slots, heads, room, width = self._layers[0].shape
        wanted = -(-(tokens + GROWTH // 2) // GROWTH) * GROWTH
        if count <= slots and tokens <= room < 2 * wanted:
            return
        kept, columns = min(count, slots), min(wanted, room)
        slots = 1 << (count - 1).bit_length()
        for index, old in enumerate(self._layers):  # a layer at a time, to need no second copy
            # Zeros, because a masked NaN would still spread.
            self._layers[index] = old.new_zeros(2, slots, heads, wanted, width)
            self._layers[index][:, :kept, :, :columns] = old[:, :kept, :, :columns]

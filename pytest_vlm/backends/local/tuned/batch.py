"""The sequences that the model is working on, and its two kinds of forward pass."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from pytest_vlm.backends.local.job import Job
from pytest_vlm.backends.local.loading import Model
from pytest_vlm.backends.local.transcript import Transcript
from pytest_vlm.backends.local.tuned.families import Family, Tile
from pytest_vlm.backends.local.tuned.packing import Layers, Prefill, Slots, Span
from pytest_vlm.backends.local.tuned.preparing import Prepared
from pytest_vlm.backends.local.tuned.support import steering
from pytest_vlm.backends.local.tuned.vision import Vision
from pytest_vlm.core.lru import Lru

MAX_CPU_CACHE = 2**27


@dataclass(eq=False)
class Row:
    job: Job
    transcript: Transcript
    ids: Tensor
    position: int
    """Of the first generated token."""
    longest: int
    """How many tokens it may come to."""
    steering: list[Any]


class Batch:
    def __init__(self, model: Model, family: Family) -> None:
        self.model = model
        self.family = family
        self.rows: list[Row] = []
        free = model.device.free_bytes()
        cache = min(free // 16, MAX_CPU_CACHE) if model.device.kind == "cpu" else free // 16
        self.vision = Vision(family, model.device, cache)
        self.prefixes: Lru[Layers] = Lru(cache)
        self._slots = Slots()
        text = model.network.config.get_text_config()
        values = 2 * text.num_hidden_layers * text.num_key_value_heads * text.head_dim
        # A quarter: slots come in powers of two, and a prompt is held twice for a moment.
        self.max_tokens = free // 4 // (values * model.device.dtype.itemsize)

    def new_tokens(self, prepared: Prepared, coming: set[Hashable]) -> int:
        """How many tokens a prompt adds to a pass that already holds the `coming` prefixes."""
        known = prepared.prefix_key in coming or self.prefixes.get(prepared.prefix_key)
        return len(prepared.ids) - (prepared.shared if known else 0)

    def admit(
        self, entries: Sequence[tuple[Job, Prepared, Transcript]], check: Callable[[], None]
    ) -> None:
        """Read prompts in one pass, each new prefix once, and give each its first token."""
        prefixes: dict[Hashable, Span] = {}
        questions, rows = [], []
        tiles: list[Tile] = []
        for job, prepared, transcript in entries:
            ids, positions, shared = prepared.ids, prepared.positions, prepared.shared
            past = self.prefixes.get(prepared.prefix_key)
            if shared and past is None:
                if prepared.prefix_key not in prefixes:
                    prefixes[prepared.prefix_key] = Span(ids[:shared], positions[..., :shared])
                    tiles += prepared.pixels.tiles or []
                past = prefixes[prepared.prefix_key].layers
            questions.append(Span(ids[shared:], positions[..., shared:], past))
            position, longest = int(positions.max()) + 1, len(ids) + prepared.prompt.max_tokens
            rows.append(
                Row(job, transcript, ids, position, longest, steering(self.model, len(ids)))
            )

        media = self.family.encoder_outputs(tiles, self.vision.features(tiles, check))
        check()
        spans = [*prefixes.values(), *questions]
        hidden = self._forward(
            torch.cat([span.ids for span in spans]),
            torch.cat([span.positions for span in spans], dim=-1),
            packing=Prefill(spans),
            mm_encoder_outputs=media,
        )
        for key, span in prefixes.items():
            self.prefixes.put(key, span.layers, sum(layer.nbytes for layer in span.layers))
        ends = [end - 1 for end in accumulate(len(span.ids) for span in spans)]
        self._choose(rows, hidden[ends[len(prefixes) :]])
        self._slots.extend(questions)
        self.rows += rows

    def decode(self) -> None:
        """Give every row one more token."""
        self._slots.advance()
        ids = torch.tensor([row.transcript.tokens[-1] for row in self.rows])
        positions = [row.position + len(row.transcript.tokens) - 1 for row in self.rows]
        self._choose(self.rows, self._forward(ids, torch.tensor([positions]), packing=self._slots))

    def remove(self, row: Row) -> None:
        slot = self.rows.index(row)
        self._slots.remove(slot)
        self.rows[slot] = self.rows[-1]
        self.rows.pop()

    def clear(self) -> bool:
        """Drop every row and cache. Says whether a cache held anything."""
        held = bool(self.prefixes.bytes or self.vision.cache.bytes)
        self.rows, self._slots = [], Slots()
        self.prefixes.clear()
        self.vision.cache.clear()
        return held

    def _forward(self, ids: Tensor, positions: Tensor, **more: Any) -> Tensor:
        device = self.model.device.torch
        ids, positions = ids[None].to(device), positions.to(device)
        output = self.family.core(ids, position_ids=positions, use_cache=False, **more)
        hidden: Tensor = output.last_hidden_state[0]
        return hidden

    def _choose(self, rows: Sequence[Row], hidden: Tensor) -> None:
        logits = self.model.network.lm_head(hidden).float()
        for index, row in enumerate(rows):
            for steer in row.steering:
                so_far = torch.cat([row.ids, row.ids.new_tensor(row.transcript.tokens)])
                logits[index] = steer(so_far[None].to(logits.device), logits[index, None])[0]
        for row, token in zip(rows, logits.argmax(-1).tolist(), strict=True):
            row.transcript.add(token)

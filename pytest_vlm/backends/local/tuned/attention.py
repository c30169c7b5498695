"""Attention for the tuned path, plugged in through transformers' attention interface."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from pytest_vlm.backends.local.device import cpu_has

TEXT, VISION = "pytest_vlm_text", "pytest_vlm_vision"
CAUSAL_BLOCK = 128
SUM_BLOCK = 1024
SCORES_A_BLOCK = 2**19


@cache
def _matmuls_beat_sdpa() -> bool:
    """torch's fused CPU kernel uses bfloat16 instructions only where there is AMX."""
    return cpu_has("avx512_bf16") and not cpu_has("amx_bf16")


def _by_matmuls(query: Tensor) -> bool:
    return query.is_cpu and query.dtype == torch.bfloat16 and _matmuls_beat_sdpa()


def causal(query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
    """Queries are the last of the keys' tokens. All are (heads, tokens, width)."""
    heads, count, width = query.shape
    groups, past = key.shape[0], key.shape[1] - count
    if not _by_matmuls(query):
        mask = query.new_ones(count, past + count, dtype=torch.bool).tril(past) if past else None
        key, value = (part.repeat_interleave(heads // groups, 0)[None] for part in (key, value))
        return scaled_dot_product_attention(
            query[None], key, value, mask, is_causal=not past, scale=scale
        )[0]
    output = torch.empty_like(query)
    future = query.new_full((CAUSAL_BLOCK, CAUSAL_BLOCK), -torch.inf).triu(1)
    for start in range(0, count, CAUSAL_BLOCK):
        block = query[:, start : start + CAUSAL_BLOCK]
        size = block.shape[1]
        seen = past + start + size
        scores = (block.reshape(groups, -1, width) * scale) @ key[:, :seen].mT
        scores.view(heads, size, seen)[..., -size:] += future[:size, :size]
        mixed = scores.softmax(-1) @ value[:, :seen]
        output[:, start : start + size] = mixed.view(heads, size, width)
    return output


def masked(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float) -> Tensor:
    """For a few queries at a time. `mask` is added to the scores."""
    if not _by_matmuls(query):
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)
    weights = ((query * scale) @ key.mT).add_(mask).softmax(-1)
    # oneDNN sums longer rows in another order, which would let a long batch-mate change an answer.
    first, *rest = map(torch.matmul, weights.split(SUM_BLOCK, -1), value.split(SUM_BLOCK, -2))
    return sum(rest, first.float()).to(first.dtype) if rest else first


def _vision(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> tuple[Tensor, None]:
    if attention_mask is not None or not _by_matmuls(query):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    query = torch.mul(query, options["scaling"], out=query.new_empty(query.shape))
    key, value = key.contiguous(), value.contiguous()
    output = torch.empty_like(query)
    count = query.shape[2]
    rows = min(count, max(128, SCORES_A_BLOCK // count))
    room = query.new_empty(rows, count)  # reused, so that it stays in the core's cache
    for asking, keys, values, mixed in zip(
        *(part.flatten(0, 1) for part in (query, key, value, output)), strict=True
    ):
        for block, result in zip(asking.split(rows), mixed.split(rows), strict=True):
            scores = torch.mm(block, keys.T, out=room[: len(block)])
            torch.mm(torch.softmax(scores, -1, out=scores), values, out=result)
    return output.transpose(1, 2).contiguous(), None


def _text(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> tuple[Tensor, None]:
    """Several sequences lie end to end in one row. `packing` knows which token sees which."""
    pair = torch.stack([key[0], value[0]])
    return options["packing"].attend(module.layer_idx, query[0], pair, options["scaling"]), None


AttentionInterface.register(TEXT, _text)
AttentionInterface.register(VISION, _vision)
AttentionMaskInterface.register(VISION, sdpa_mask)

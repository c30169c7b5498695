"""Swapping a model's parts for quicker ones, and back."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from pytest_vlm.backends.local.device import Device, cpu_has, unmap
from pytest_vlm.backends.local.tuned.attention import TEXT, VISION

TANH_GELUS = ("GELUTanh", "NewGELUActivation")
# In a vision encoder's MLP: the first linear layer, and the activation after it.
MLP_PARTS = (("fc1", "activation_fn"), ("linear_fc1", "act_fn"))


class PackedLinear(nn.Module):
    """A linear layer whose weight is laid out once for oneDNN, instead of at every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 1024)
        self.bias = linear.bias
        self.gelu = False

    def forward(self, x: Tensor) -> Tensor:
        if x.numel() == x.shape[-1]:  # a lone row is summed in another order than one in a batch
            return self.forward(x.reshape(1, -1).repeat(2, 1))[0].view(*x.shape[:-1], -1)
        after, kind = ("gelu", "tanh") if self.gelu else ("none", "")
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, after, [], kind)
        return y

    def unpacked(self) -> nn.Linear:
        linear = nn.Linear(1, 1, device="meta")
        linear.out_features, linear.in_features = self.packed.shape
        linear.weight = nn.Parameter(self.packed.to_dense(), requires_grad=False)
        linear.bias = self.bias
        return linear


def tune(network: Any, device: Device) -> Callable[[], None]:
    """Returns what undoes it. No weight is held twice."""
    undo = ExitStack()

    def swap(owner: Any, name: str, value: Any) -> None:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    swap(network.config.text_config, "_attn_implementation", TEXT)
    swap(network.config.vision_config, "_attn_implementation", VISION)
    if patches := getattr(network.get_encoder("image"), "embeddings", None):
        # They come transposed from a convolution, and would stay so through every layer's sum.
        undo.enter_context(patches.register_forward_hook(lambda _, __, x: x.contiguous()))
    if not _packs(device):
        return undo.close
    embeddings = network.get_input_embeddings().weight
    # With AVX2 alone, packing pays only for the few rows of a decoding step. On a tile's many
    # rows torch's own matmul is quicker, and a fused GELU takes two thirds as long again.
    unpacked = set() if cpu_has("avx512_f") else set(network.get_encoder("image").modules())
    for owner in [module for module in network.modules() if any(module.children())]:
        for name in [name for name, child in owner.named_children() if type(child) is nn.Linear]:
            if owner not in unpacked and getattr(owner, name).weight is not embeddings:
                setattr(owner, name, PackedLinear(getattr(owner, name)))
                undo.callback(partial(_unpack, owner, name))
        for first, activation in MLP_PARTS:
            fuses = hasattr(getattr(owner, first, None), "gelu")
            if fuses and type(getattr(owner, activation, None)).__name__ in TANH_GELUS:
                swap(getattr(owner, first), "gelu", True)
                swap(owner, activation, nn.Identity())
    unmap(network)
    return undo.close


def _unpack(owner: nn.Module, name: str) -> None:
    setattr(owner, name, getattr(owner, name).unpacked())


def _packs(device: Device) -> bool:
    if device.kind != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    needed = {torch.float32: "avx2", torch.bfloat16: "avx512_bf16"}.get(device.dtype)
    return needed is not None and cpu_has(needed)

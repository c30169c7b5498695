"""8-bit linear layers for x86 processors."""

from typing import Any

import torch
from torch import Tensor, nn

from pytest_vlm.backends.local.device import cpu_has
from pytest_vlm.core.errors import Failure


class Int8Linear(nn.Module):
    """Weights are scaled by output channel and inputs by token, so a batch changes no answer."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # Without VNNI, pairs of products are summed in 16 bits, which 8-bit weights overflow.
        top = 127 if cpu_has("avx512_vnni") or cpu_has("avx_vnni") else 63
        weight = linear.weight.detach().float()
        self.scales = weight.abs().amax(1).clamp_min(1e-12) / top
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self.scales[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, [1024, weight.shape[1]])
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        scale = x.abs().amax(-1, keepdim=True).float().clamp_min(1e-12) / 127
        rounded = (x / scale + 128.5).to(torch.uint8)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded,
            1.0,
            128,
            self.packed,
            self.scales,
            self.zeros,
            None,
            1.0,
            0,
            x.dtype,
            "none",
            [],
            "",
        )
        y = y * scale.to(x.dtype)
        return y if self.bias is None else y + self.bias


def quantize(network: Any) -> None:
    if not cpu_has("avx2"):
        raise Failure("load_error", "int8 on a CPU needs an x86 processor with AVX2")
    for name in [name for name, module in network.named_modules() if type(module) is nn.Linear]:
        if name != "lm_head":
            network.set_submodule(name, Int8Linear(network.get_submodule(name)))

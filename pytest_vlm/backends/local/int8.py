"""8-bit linear layers for x86 processors: weights and inputs, multiplied by oneDNN.

A few input channels are far larger than the rest, and would leave those no bits. As in
SmoothQuant, one sample shows which they are, and part of their size moves into the weights.
"""

from contextlib import ExitStack
from typing import Any

import torch
from PIL import Image, ImageDraw
from torch import Tensor, nn

from pytest_vlm.backends.local.device import cpu_has, unmap
from pytest_vlm.backends.local.prompts import Prompter
from pytest_vlm.core.errors import Failure

SAMPLE_TEXT = "Invoice No. 4071: 3 pens, $12.50.\nWhat is the total, and which shape is red?"
TOP = 126  # not 127: rounding in bfloat16 must not reach 128
# After a layer norm, a picture's patches are alike in size, and one scale serves them all.
AFTER_NORM = ("q_proj", "k_proj", "v_proj", "qkv", "fc1", "linear_fc1")


class Int8Linear(nn.Module):
    """Inputs are scaled by token or by picture, so no request changes another's answer."""

    def __init__(self, linear: nn.Linear, seen: Tensor, *, by_picture: bool) -> None:
        super().__init__()
        weight = linear.weight.float()
        moved = 0.7 if by_picture else 0.5
        size = seen.clamp_min(1e-3) ** moved / weight.abs().amax(0).clamp_min(1e-5) ** (1 - moved)
        smoothing = (size.median() / size).to(linear.weight.dtype)
        weight = weight / smoothing.float()
        # Without VNNI, pairs of products are summed in 16 bits, which 8-bit weights overflow.
        top = 127 if cpu_has("avx512_vnni") or cpu_has("avx_vnni") else 63
        self.scales = weight.abs().amax(1).clamp_min(1e-12) / top
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = weight.div_(self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, [1024, weight.shape[1]])
        self.smoothing, self.bias, self.by_picture = smoothing, linear.bias, by_picture
        self.gelu = False

    def forward(self, x: Tensor) -> Tensor:
        if self.by_picture and x.ndim == 3 and len(x) > 1:
            return torch.cat([self.forward(picture) for picture in x.split(1)])
        x = x * self.smoothing
        if self.by_picture:  # oneDNN applies a single scale, the bias and the GELU itself
            low, high = x.aminmax()
            step = max(-float(low), float(high), 1e-12) / TOP
            return self._multiply(x.mul_(1 / step), step, self.bias, gelu=self.gelu)
        steps = x.abs().amax(-1, keepdim=True).clamp_min_(1e-4).div_(TOP)
        y = self._multiply(x.div_(steps), 1.0, None, gelu=False)
        y = y.mul_(steps) if self.bias is None else torch.addcmul(self.bias, y, steps, out=y)
        return nn.functional.gelu(y, approximate="tanh") if self.gelu else y

    def _multiply(self, x: Tensor, step: float, bias: Tensor | None, *, gelu: bool) -> Tensor:
        unsigned = x.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        inputs = (unsigned, step, 128)
        weights = (self.packed, self.scales, self.zeros, None if bias is None else bias.float())
        after: tuple[Any, ...] = ("gelu", [], "tanh") if gelu else ("none", [], "")
        y: Tensor = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, 1.0, 0, x.dtype, *after)
        return y


@torch.no_grad()
def quantize(network: Any, prompter: Prompter) -> None:
    """Replace every linear layer but the last, which chooses the token."""
    if not cpu_has("avx2") or network.dtype == torch.float16:
        raise Failure("load_error", "int8 on a CPU needs x86 with AVX2, and no float16 `dtype`")
    head = network.get_output_embeddings()
    names = {m: n for n, m in network.named_modules() if type(m) is nn.Linear and m is not head}
    seen: dict[str, Tensor] = {}

    def watch(module: nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        seen[names[module]] = inputs[0].abs().flatten(0, -2).amax(0).float()

    with ExitStack() as hooks:
        for linear in names:
            hooks.enter_context(linear.register_forward_pre_hook(watch))
        network(**prompter.specimen(_sample_picture(), SAMPLE_TEXT).to(network.dtype))
    names.clear()  # each layer is freed as it is replaced
    for name, largest in seen.items():
        by_picture = ("vision" in name or "visual" in name) and name.endswith(AFTER_NORM)
        layer = Int8Linear(network.get_submodule(name), largest, by_picture=by_picture)
        network.set_submodule(name, layer)
    unmap(network)


def _sample_picture() -> Image.Image:
    colours = Image.frombytes("RGB", (8, 8), bytes(i * i * 37 % 251 for i in range(192)))
    picture = colours.resize((512, 512), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 512, 300), fill="white")
    draw.text((16, 16), SAMPLE_TEXT.replace(", ", "\n"), fill="black", font_size=30)
    draw.ellipse((340, 180, 450, 290), fill="red")
    return picture

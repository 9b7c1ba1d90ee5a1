"""Faster forms of the functions inside a model."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from probing.models import hardware
from probing.models.encoder import Settings


def _gelu_by_sigmoid(x: Tensor) -> Tensor:
    """GELU's tanh approximation, by 1 + tanh(u) = 2 sigmoid(2u): on a CPU, tanh is the slower."""
    if x.requires_grad:  # The steps below overwrite what a backward pass needs.
        return nn.functional.gelu(x, approximate="tanh")
    scale = (8 / math.pi) ** 0.5
    inner = torch.addcmul(x.new_tensor(scale), x, x, value=0.044715 * scale)
    return inner.mul_(x).sigmoid_().mul_(x)


def _packed(weight: Tensor) -> Tensor:
    """Copy a weight into oneDNN's own layout, for batches of some 512 tokens."""
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 512)
    return packed


def _linear(weight: Tensor, packed: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    if x.requires_grad:  # oneDNN's product has no gradient.
        return nn.functional.linear(x, weight, bias)
    return hardware.onednn_linear(packed, bias, x)


def accelerate(model: nn.Module, settings: Settings) -> None:
    """Swap in faster forms of the same functions."""
    plain_cpu = (settings.device, settings.precision) == ("cpu", "float32")
    onednn = hardware.kernel(settings) == "oneDNN"
    # Weights in oneDNN's own layout are faster still, but take their memory a second time.
    small = sum(parameter.numel() for parameter in model.parameters()) < 300e6
    module: Any
    for module in model.modules():
        if "forward" in vars(module):
            continue  # The user or accelerate has replaced it, and that must go on running.
        kind = type(module).__name__
        if kind == "NewGELUActivation":
            # GPT-2 spells out the tanh approximation in eight passes over memory.
            fused = partial(nn.functional.gelu, approximate="tanh")
            module.forward = _gelu_by_sigmoid if plain_cpu else fused
        elif onednn and (type(module) is nn.Linear or kind == "Conv1D"):
            if kind == "Conv1D" and not small:  # Its weight is stored transposed.
                module.weight.data = module.weight.data.t().contiguous().t()
            weight = module.weight.data.t() if kind == "Conv1D" else module.weight.data
            packed = _packed(weight) if small else weight
            module.forward = partial(_linear, weight, packed, module.bias)

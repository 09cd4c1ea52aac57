"""Runs a network's linear layers in 8-bit integers on an x86 processor, at twice float32's rate with AVX2.

Each token has its own scale and integer sums are exact, so a token's result does not depend on what is
computed beside it. Nothing is calibrated on data: a Hadamard rotation of the inputs, undone in the weights,
spreads the few huge channels that would otherwise take up the whole 8-bit range.
"""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

# Channels rotated together. Twice as many cost twice the time and remove little more error.
_BLOCK = 32
_ZERO = 128
_TINY = 1e-30


def quantize(module: nn.Module) -> None:
    """Converts the layers of `module` in place. Their inputs and outputs are float32, without gradients."""
    inputs = _Inputs()
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear and child.in_features % 2 == 0:
                setattr(parent, name, Int8Linear(child, inputs))
            elif activation := _ACTIVATIONS.get(type(child).__name__):
                setattr(parent, name, activation())


@contextmanager
def unrounded(module: nn.Module) -> Iterator[None]:
    """Runs the converted layers of `module` in float32, slowly."""
    layers = [layer for layer in module.modules() if isinstance(layer, Int8Linear)]
    for layer in layers:
        layer.rounds = False
    try:
        yield
    finally:
        for layer in layers:
            layer.rounds = True


class _Inputs:
    """Rounds a layer's input, once for all the layers that read it in turn."""

    def __init__(self) -> None:
        self._last: tuple[torch.Tensor, torch.Tensor, torch.Tensor] | None = None

    def round(self, values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if self._last is None or self._last[0] is not values:
            rotated = _rotate(values)
            scales = _largest(rotated) / 127
            # Through int8, since torch converts floats to uint8 five times slower.
            signed = rotated.div_(scales).round_().to(torch.int8)
            self._last = values, signed.view(torch.uint8).bitwise_xor_(_ZERO), scales
        return self._last[1:]


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, inputs: _Inputs) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.rounds = True
        self._inputs = inputs
        # Still the mapped pages of the model's file, which the system can take back.
        self._original = linear.weight.detach()
        self._bias = None if linear.bias is None else linear.bias.detach().float().clone()
        weight = _rotate(self._original.float())
        # AVX2 adds neighbouring products in 16 bits, which holds 255 × 128 and no more.
        pair_sums = weight[:, 0::2] + weight[:, 1::2]
        scales = torch.maximum(_largest(weight), _largest(pair_sums)) / 127
        self._packed = torch.ops.onednn.qlinear_prepack(weight.div_(scales).round_().to(torch.int8), None)
        self._scales = scales.flatten()
        self._zeros = torch.zeros(self.out_features, dtype=torch.long)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not self.rounds:
            return nn.functional.linear(values, self._original.float(), self._bias)
        rounded, scales = self._inputs.round(values)
        weight = self._packed, self._scales, self._zeros
        output: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        output.mul_(scales)
        if self._bias is not None:
            output.add_(self._bias)
        return output.view(*values.shape[:-1], self.out_features)


class _Silu(nn.Module):
    """torch's own rounds the last few values of each thread's share differently, which int8 would amplify."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        divisor = values.neg().exp_().add_(1)
        return torch.div(values, divisor, out=divisor)


# torch computes the exact GELU four times faster than its tanh form, from which it differs by under 0.0005.
_ACTIVATIONS: dict[str, type[nn.Module]] = {"GELUTanh": nn.GELU, "SiLUActivation": _Silu}


def _largest(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=_TINY)


def _rotate(values: torch.Tensor) -> torch.Tensor:
    """A new [tokens, channels] tensor. Rotating both sides of a product leaves the product as it was."""
    channels = values.shape[-1]
    block = math.gcd(channels, _BLOCK)
    rotated: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
        values.reshape(-1, block), _hadamard(block), None, "none", [], ""
    )
    return rotated.view(-1, channels)


@functools.cache
def _hadamard(side: int) -> torch.Tensor:
    if side == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2), _hadamard(side // 2))

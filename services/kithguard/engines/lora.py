"""Switches a network between LoRA adapters, keeping the most recently used ones loaded.

It adds to the projections' outputs, as vLLM does. Loading through peft would let one community's
configuration rewrite the network that all of them share, and would skip weights that match nothing.
"""

import re
from functools import partial
from typing import Any

import safetensors.torch
import torch
from cachetools import LRUCache
from torch.utils.hooks import RemovableHandle

from kithguard.core.errors import Unavailable
from kithguard.engines.adapters import PROJECTION, WEIGHTS, scale_of
from kithguard.engines.base import Adapter

_KEPT = 8
_DOWN = re.compile(rf"\.({PROJECTION})\.lora_A\.weight$")

# A projection, its A, and its scaled B.
_Change = tuple[torch.nn.Module, torch.Tensor, torch.Tensor]


class LoraSwitch:
    def __init__(self, network: Any) -> None:
        self._network = network
        self._loaded: LRUCache[str, list[_Change]] = LRUCache(_KEPT)
        self._hooks: list[RemovableHandle] = []

    def use(self, adapter: Adapter | None) -> None:
        while self._hooks:
            self._hooks.pop().remove()
        if adapter is None:
            return
        if adapter.content_hash not in self._loaded:
            self._loaded[adapter.content_hash] = self._load(adapter)
        self._hooks = [
            projection.register_forward_hook(partial(_add, down, up))
            for projection, down, up in self._loaded[adapter.content_hash]
        ]

    def _load(self, adapter: Adapter) -> list[_Change]:
        scale = scale_of(adapter)
        weights = safetensors.torch.load((adapter.folder / WEIGHTS).read_bytes())
        projections = dict(self._network.get_decoder().layers.named_modules())
        misfit = f"The adapter {adapter.content_hash[:12]} was trained on another model"
        device = self._network.device
        # In float32 the last bits would depend on the other questions, and int8 layers magnify those.
        dtype = torch.float64 if device.type == "cpu" else torch.float32
        changes = []
        for key in weights:
            if not (match := _DOWN.search(key)):
                continue
            down, up = (weights[k].to(device, dtype) for k in (key, key.replace("lora_A", "lora_B")))
            if (projection := projections.get(match[1])) is None:
                raise Unavailable(f"{misfit}: this one has no layer {match[1]}.")
            theirs, ours = (len(up), down.shape[1]), (projection.out_features, projection.in_features)
            if theirs != ours:
                raise Unavailable(f"{misfit}: its layer {match[1]} has the shape {theirs}, not {ours}.")
            changes.append((projection, down, up * scale))
        return changes


def _add(
    down: torch.Tensor,
    up: torch.Tensor,
    _: torch.nn.Module,
    inputs: tuple[torch.Tensor],
    output: torch.Tensor,
) -> torch.Tensor:
    return (output + inputs[0].to(down.dtype) @ down.T @ up.T).to(output.dtype)

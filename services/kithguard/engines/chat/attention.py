"""Attention for rows that all continue one prefix, whose keys and values are held and read once."""

from collections.abc import Mapping
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

ATTENTION = "shared_prefix"

# By layer: keys and values, each [rows, heads, tokens, width].
Layers = Mapping[int, tuple[Tensor, Tensor]]

_GROWTH = 32


class Memory:
    """What each row has read so far. Rows are padded on the left, and `real` says where they are not."""

    def __init__(self, prefix: Layers, real: Tensor) -> None:
        self.prefix = prefix
        self.real = real
        self.layers: dict[int, tuple[Tensor, Tensor]] = {}

    def advance(self) -> None:
        self.real = pad(self.real, (0, 1), value=True)

    def keep(self, rows: list[int]) -> None:
        self.real = self.real[rows]
        for layer, (keys, values) in self.layers.items():
            self.layers[layer] = keys[rows], values[rows]

    def read(self, layer: int, query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        """The rows' first tokens, all at once. Gradients flow, into the prefix too."""
        self.layers[layer] = keys, values
        count = self.real.shape[1]
        itself = torch.eye(count, dtype=torch.bool, device=query.device)
        sees = (self.real[:, None, None] & itself.cumsum(0).bool()) | itself
        if self.prefix:
            keys, values = (
                torch.cat([shared.expand(len(own), -1, -1, -1), own], dim=2)
                for shared, own in zip(self.prefix[layer], (keys, values), strict=True)
            )
            sees = pad(sees, (keys.shape[2] - count, 0), value=True)
        return scaled_dot_product_attention(query, keys, values, sees, scale=scale, enable_gqa=True)

    def step(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """One more token for each row, without copying what came before it."""
        count = self.real.shape[1]
        keys, values = self.layers[layer]
        if keys.shape[2] < count:
            keys, values = self.layers[layer] = pad(keys, (0, 0, 0, _GROWTH)), pad(values, (0, 0, 0, _GROWTH))
        keys[:, :, count - 1 : count], values[:, :, count - 1 : count] = key, value
        grouped = scale * query.reshape(*keys.shape[:2], -1, keys.shape[3])
        scores = (grouped @ keys[:, :, :count].mT).masked_fill(~self.real[:, None, None], -torch.inf)
        if not self.prefix:
            return (scores.softmax(-1) @ values[:, :, :count]).reshape(query.shape)
        shared_keys, shared_values = self.prefix[layer]
        weights = torch.cat([scores, torch.einsum("rhqw,htw->rhqt", grouped, shared_keys[0])], -1).softmax(-1)
        from_prefix = torch.einsum("rhqt,htw->rhqw", weights[..., count:], shared_values[0])
        return (weights[..., :count] @ values[:, :, :count] + from_prefix).reshape(query.shape)


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    scaling: float,
    memory: Memory,
    **_: Any,
) -> tuple[Tensor, None]:
    attend = memory.step if module.layer_idx in memory.layers else memory.read
    return attend(module.layer_idx, query, key, value, scaling).transpose(1, 2), None


transformers.AttentionInterface.register(ATTENTION, _attend)

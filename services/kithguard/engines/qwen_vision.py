"""Qwen2.5-VL's vision tower for frames of one size, with all their windows attended to in one call.

transformers' own loops over the windows in Python, and waits for the GPU in every layer.
"""

import functools
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kithguard.engines.attention import attend
from kithguard.engines.decoder import rms_norm, rotation

# Matrices whose sides are not multiples of this take a GPU's slow kernels. Qwen's MLP is 3,420 wide.
_ALIGNMENT = 64


@dataclass(frozen=True)
class _Grid:
    # [patches, 2]: each patch's row and column.
    positions: Tensor
    # [windows, slots]: the patch in each slot. Windows at the edge can have slots to spare.
    slots: Tensor
    filled: Tensor | None
    slot_of_patch: Tensor


class QwenVision:
    def __init__(self, tower: Any) -> None:
        self._tower = tower
        self._config = tower.config
        self._grids = functools.lru_cache(64)(self._grid)
        for block in tower.blocks:
            _widen(block.mlp)

    def __call__(self, pixels: Tensor) -> Tensor:
        """[frames, 3, height, width] to [frames, tokens, hidden]."""
        count, channels, height, width = pixels.shape
        patch, merge = self._config.patch_size, self._config.spatial_merge_size
        rows, columns = height // patch, width // patch
        grid = self._grids(rows, columns, pixels.device)
        # Patches go block by block, each repeated in time: to this model an image is a short video.
        blocks = pixels.reshape(count, channels, rows // merge, merge, patch, columns // merge, merge, patch)
        patches = blocks.permute(0, 2, 5, 3, 6, 1, 4, 7).reshape(count, -1, channels, 1, patch * patch)
        patches = patches.expand(-1, -1, -1, self._config.temporal_patch_size, -1).flatten(2)
        hidden = functional.linear(patches, self._tower.patch_embed.proj.weight.flatten(1))

        turn = rotation(*(wave.to(hidden.dtype) for wave in self._tower.rotary_emb(hidden, grid.positions)))
        mask = None if grid.filled is None else grid.filled.repeat(count, 1)[:, None, None]
        for number, block in enumerate(self._tower.blocks):
            heads = block.attn.qkv(rms_norm(block.norm1, hidden)).unflatten(
                2, (3, self._config.num_heads, -1)
            )
            queries, keys, values = turn(heads[:, :, 0]), turn(heads[:, :, 1]), heads[:, :, 2]
            if number in self._config.fullatt_block_indexes:
                gathered = attend(queries, keys, values)
            else:
                queries, keys, values = (t[:, grid.slots].flatten(0, 1) for t in (queries, keys, values))
                by_slot = attend(queries, keys, values, mask).reshape(count, grid.slots.numel(), -1)
                gathered = by_slot[:, grid.slot_of_patch]
            hidden = hidden + block.attn.proj(gathered.flatten(2))
            hidden = hidden + block.mlp(rms_norm(block.norm2, hidden))
        merged: Tensor = self._tower.merger(hidden)
        return merged.view(count, -1, merged.shape[1])

    def _grid(self, rows: int, columns: int, device: torch.device) -> _Grid:
        merge, side = self._config.spatial_merge_size, self._config.window_size // self._config.patch_size
        numbers = torch.arange(rows * columns).view(rows // merge, columns // merge, merge, merge)
        numbers = numbers.transpose(1, 2).reshape(rows, columns)
        places = numbers.flatten().argsort()
        padded = functional.pad(numbers, (0, -columns % side, 0, -rows % side), value=-1)
        slots = padded.unfold(0, side, side).unfold(1, side, side).reshape(-1, side * side)
        spare = slots.numel() - rows * columns
        return _Grid(
            torch.stack([places // columns, places % columns], 1).to(device),
            slots.clamp(min=0).to(device),
            (slots >= 0).to(device) if spare else None,
            slots.flatten().argsort()[spare:].to(device),
        )


def _widen(mlp: Any) -> None:
    """Adds neurons with zero weights, which change nothing."""
    extra = -mlp.down_proj.in_features % _ALIGNMENT
    for linear in (mlp.gate_proj, mlp.up_proj):
        linear.weight = nn.Parameter(functional.pad(linear.weight, (0, 0, 0, extra)), requires_grad=False)
        linear.bias = nn.Parameter(functional.pad(linear.bias, (0, extra)), requires_grad=False)
        linear.out_features += extra
    mlp.down_proj.weight = nn.Parameter(functional.pad(mlp.down_proj.weight, (0, extra)), requires_grad=False)
    mlp.down_proj.in_features += extra

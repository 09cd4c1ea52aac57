"""Who attends to whom. Tensors are [tokens, heads, width], or that for each row of a batch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

_BLOCK_TOKENS = 32
# CUDA's kernels copy a mask whose rows are not a multiple of this.
_ALIGNMENT = 8


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, *, causal: bool = False
) -> Tensor:
    queries, keys, values = (tensor.transpose(1, 2) for tensor in (queries, keys, values))
    return functional.scaled_dot_product_attention(
        queries, keys, values, mask, is_causal=causal, enable_gqa=queries.shape[1] != keys.shape[1]
    ).transpose(1, 2)


class History:
    """Causal attention over one text, which it remembers: first a prompt, then one token at a time."""

    def __init__(self) -> None:
        self.layers: dict[int, tuple[Tensor, Tensor]] = {}

    def __len__(self) -> int:
        return len(self.layers[0][0]) if self.layers else 0

    def __call__(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if earlier := self.layers.get(layer):
            keys, values = torch.cat([earlier[0], keys]), torch.cat([earlier[1], values])
        self.layers[layer] = keys, values
        return attend(queries[None], keys[None], values[None], causal=not earlier)[0]


@dataclass(frozen=True)
class Blocks:
    """A pack's tokens in equal runs, each with only the keys that it sees, so cost grows linearly."""

    tokens: int
    # [blocks, keys]: places in the row.
    keys: Tensor
    # [blocks, tokens in a block, keys]
    sees: Tensor

    @classmethod
    def of(cls, sees: Tensor, device: torch.device) -> Self:
        """From which tokens of a row each of its question tokens sees."""
        count = math.ceil(len(sees) / _BLOCK_TOKENS)
        # The last token is repeated to fill the last block.
        filled = torch.cat([sees, sees[-1:].expand(-len(sees) % count, -1)]).view(count, -1, sees.shape[1])
        needed = filled.any(1)
        width = _ALIGNMENT * math.ceil(int(needed.sum(1).max()) / _ALIGNMENT)
        keys = needed.argsort(dim=1, descending=True, stable=True)[:, :width]
        within = filled.take_along_dim(keys[:, None], 2)
        spare = (0, width - keys.shape[1])
        return cls(
            len(sees), functional.pad(keys, spare).to(device), functional.pad(within, spare).to(device)
        )


@dataclass(frozen=True)
class Rows:
    """Rows of one shape, each an image's tokens followed by a pack of questions."""

    count: int
    length: int
    questions: Blocks


class PackedAttention:
    """A row sees the opening and itself. Nothing is computed across rows, or from image to questions."""

    def __init__(self, opening: History, groups: Sequence[Rows], dtype: torch.dtype) -> None:
        """Questions attend in `dtype`."""
        self._opening = opening
        self._groups = groups
        self._dtype = dtype
        self._masks: list[Tensor] = []

    def __call__(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if not self._masks:
            self._masks = [self._mask(rows, queries.shape[1] // keys.shape[1]) for rows in self._groups]
        sizes = [rows.count * rows.length for rows in self._groups]
        parts = (torch.split(tensor, sizes) for tensor in (queries, keys, values))
        gathered = [
            self._within(layer, *each) for each in zip(self._groups, self._masks, *parts, strict=True)
        ]
        return torch.cat(gathered) if len(gathered) > 1 else gathered[0]

    def _mask(self, rows: Rows, sharing: int) -> Tensor:
        hidden = ~rows.questions.sees.repeat(rows.count, sharing, 1)[:, None]
        return torch.zeros_like(hidden, dtype=self._dtype).masked_fill_(hidden, -math.inf)

    def _within(self, layer: int, rows: Rows, mask: Tensor, *tensors: Tensor) -> Tensor:
        queries, keys, values = (tensor.reshape(rows.count, -1, *tensor.shape[1:]) for tensor in tensors)
        if opened := len(self._opening):
            keys, values = (
                torch.cat([earlier.expand(rows.count, -1, -1, -1), later], 1)
                for earlier, later in zip(self._opening.layers[layer], (keys, values), strict=True)
            )
        asked = rows.questions.tokens
        # Blank queries stand for the opening's, as the causal kernels want one for each key.
        from_image = functional.pad(queries[:, :-asked], (0, 0, 0, 0, opened, 0))
        image = attend(from_image, keys[:, :-asked], values[:, :-asked], causal=True)[:, opened:]
        questions = _attend_by_block(queries[:, -asked:], keys, values, rows.questions, mask)
        return torch.cat([image, questions], 1).flatten(0, 1)


def _attend_by_block(queries: Tensor, keys: Tensor, values: Tensor, blocks: Blocks, mask: Tensor) -> Tensor:
    count, tokens, heads, width = queries.shape
    runs, size, _ = blocks.sees.shape
    shared = keys.shape[2]
    # The heads that share a key become more queries of one head, which every masked kernel can take.
    filled = functional.pad(queries, (0, 0, 0, 0, 0, runs * size - tokens)).to(mask.dtype)
    stacked = filled.reshape(count * runs, size, shared, -1, width).permute(0, 3, 1, 2, 4).flatten(1, 2)
    keys, values = (
        tensor.to(mask.dtype).index_select(1, blocks.keys.flatten()).view(count * runs, -1, shared, width)
        for tensor in (keys, values)
    )
    gathered = attend(stacked, keys, values, mask)
    by_token = (
        gathered.to(queries.dtype).reshape(count * runs, -1, size, shared, width).permute(0, 2, 3, 1, 4)
    )
    return by_token.reshape(count, -1, heads, width)[:, :tokens]

"""Who attends to whom. Tensors are [tokens, heads, width], or that for each row of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, *, causal: bool = False
) -> Tensor:
    # Given a mask, no quick CUDA kernel shares a key between heads.
    if mask is not None and keys.is_cuda and (sharing := queries.shape[2] // keys.shape[2]) > 1:
        keys, values = keys.repeat_interleave(sharing, 2), values.repeat_interleave(sharing, 2)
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
class Rows:
    """Rows of one shape, each an image's tokens followed by a pack of questions."""

    count: int
    image_tokens: int
    # [question tokens, opening + image + question tokens]: 0 where the first sees the second, else −∞.
    mask: Tensor

    @property
    def length(self) -> int:
        return self.image_tokens + len(self.mask)


class PackedAttention:
    """Each row sees the opening and itself. Nothing is computed between rows, or from an image to its questions."""

    def __init__(self, opening: History, groups: Sequence[Rows]) -> None:
        self._opening = opening
        self._groups = groups

    def __call__(self, layer: int, *tensors: Tensor) -> Tensor:
        sizes = [rows.count * rows.length for rows in self._groups]
        parts = zip(self._groups, *(torch.split(tensor, sizes) for tensor in tensors), strict=True)
        gathered = [self._within(layer, *part) for part in parts]
        return torch.cat(gathered) if len(gathered) > 1 else gathered[0]

    def _within(self, layer: int, rows: Rows, *tensors: Tensor) -> Tensor:
        queries, keys, values = (
            tensor.reshape(rows.count, rows.length, *tensor.shape[1:]) for tensor in tensors
        )
        if opened := len(self._opening):
            keys, values = (
                torch.cat([earlier.expand(rows.count, -1, -1, -1), later], 1)
                for earlier, later in zip(self._opening.layers[layer], (keys, values), strict=True)
            )
        end = opened + rows.image_tokens
        # Blank queries stand for the opening's, as the causal kernels want one for each key.
        from_image = functional.pad(queries[:, : rows.image_tokens], (0, 0, 0, 0, opened, 0))
        image = attend(from_image, keys[:, :end], values[:, :end], causal=True)[:, opened:]
        asking = (tensor.to(rows.mask.dtype) for tensor in (queries[:, rows.image_tokens :], keys, values))
        questions = attend(*asking, mask=rows.mask).to(queries.dtype)
        return torch.cat([image, questions], 1).flatten(0, 1)

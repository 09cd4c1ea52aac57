"""Attention for a vision tower on a CPU: bfloat16 products, one head at a time so that it stays in cache."""

from typing import Any

import torch
import transformers
from torch import Tensor

BY_HEAD = "kithguard_by_head"


def _attend(
    _module: Any, queries: Tensor, keys: Tensor, values: Tensor, _mask: None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """[frames, heads, tokens, width] to [frames, tokens, heads, width]. A tile has no padding to mask."""
    heads = (
        tensor.to(torch.bfloat16).contiguous().flatten(0, 1) for tensor in (queries * scaling, keys, values)
    )
    gathered = torch.stack([(q @ k.T).softmax(1) @ v for q, k, v in zip(*heads, strict=True)])
    return gathered.view(queries.shape).transpose(1, 2).to(queries.dtype), None


transformers.AttentionInterface.register(BY_HEAD, _attend)

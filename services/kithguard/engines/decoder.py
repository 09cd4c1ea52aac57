"""Runs the layers of a Llama or Qwen2 language model over tokens laid end to end, with no padding.

The caller supplies the attention, which is the only place where tokens meet.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# From a layer's number and its [tokens, heads, width] queries, keys and values, to what each token gathers.
Attention = Callable[[int, Tensor, Tensor, Tensor], Tensor]


def decode(language: Any, hidden: Tensor, positions: Tensor, attend: Attention, read: Tensor) -> Tensor:
    """The final states of the tokens at `read`, from [tokens, hidden] inputs at [axes, tokens] positions."""
    cos, sin = language.rotary_emb(hidden, positions[:, None].squeeze(0))
    turn = rotation(cos[0], sin[0])
    for number, layer in enumerate(language.layers):
        attention = layer.self_attn
        normed = rms_norm(layer.input_layernorm, hidden)
        queries, keys, values = (
            projection(normed).unflatten(1, (-1, attention.head_dim))
            for projection in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        gathered = attend(number, turn(queries), turn(keys), values)
        if number == len(language.layers) - 1:
            # No later layer needs the other tokens.
            hidden, gathered = hidden[read], gathered[read]
        hidden = hidden + attention.o_proj(gathered.flatten(1))
        hidden = hidden + layer.mlp(rms_norm(layer.post_attention_layernorm, hidden))
    return rms_norm(language.norm, hidden)


def rms_norm(norm: Any, hidden: Tensor) -> Tensor:
    """What the module computes, in one kernel on a GPU."""
    return functional.rms_norm(hidden, norm.weight.shape, norm.weight, norm.variance_epsilon)


def rotation(cos: Tensor, sin: Tensor) -> Callable[[Tensor], Tensor]:
    """Applies rotary positions, given as [tokens, width], to [..., tokens, heads, width]."""
    half = cos.shape[1] // 2
    cos, signed_sin = cos[:, None], torch.cat([-sin[:, :half], sin[:, half:]], 1)[:, None]
    return lambda heads: heads * cos + heads.roll(half, -1) * signed_sin

"""Chooses where a model runs, and in which number format."""

import torch

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ModelSettings


def choose_device(settings: ModelSettings) -> torch.device:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise InvalidRequest("--device is cuda, but torch finds no CUDA device.")
    return torch.device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")


def choose_int8(settings: ModelSettings, device: torch.device, *, proven: bool) -> bool:
    """Whether linear layers run in int8. Unasked, they do only in a model that is `proven` to bear it."""
    possible = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))
    if settings.dtype == "int8" and not possible:
        raise InvalidRequest("--dtype int8 needs --device cpu, on an x86 processor with AVX2.")
    if settings.dtype == "auto":
        return proven and possible and choose_dtype(settings, device) == torch.float32
    return settings.dtype == "int8"


def choose_dtype(settings: ModelSettings, device: torch.device) -> torch.dtype:
    """The format of all that is not in int8."""
    if settings.dtype != "auto":
        return torch.bfloat16 if settings.dtype == "bfloat16" else torch.float32
    # bfloat16 is several times faster than float32 in hardware, and a hundred times slower emulated.
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32

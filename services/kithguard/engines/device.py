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
    possible = _is_cpu_with(device, "avx2")
    if settings.dtype == "int8" and not possible:
        raise InvalidRequest("--dtype int8 needs --device cpu, on an x86 processor with AVX2.")
    if settings.dtype == "auto":
        # With AMX, products are so quick that rounding for them may cost more than it saves.
        return proven and possible and not _is_cpu_with(device, "amx_bf16")
    return settings.dtype == "int8"


def choose_dtype(settings: ModelSettings, device: torch.device) -> torch.dtype:
    """The format of a model that is not in int8."""
    if settings.dtype != "auto":
        return torch.bfloat16 if settings.dtype == "bfloat16" else torch.float32
    # bfloat16 is several times faster than float32 in hardware, and a hundred times slower emulated.
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = _is_cpu_with(device, "avx512_bf16")
    return torch.bfloat16 if native else torch.float32


def attends_by_head(device: torch.device) -> bool:
    """Without AMX, torch's fused attention is no quicker in bfloat16, though the processor is."""
    return _is_cpu_with(device, "avx512_bf16") and not _is_cpu_with(device, "amx_bf16")


def _is_cpu_with(device: torch.device, feature: str) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get(feature))

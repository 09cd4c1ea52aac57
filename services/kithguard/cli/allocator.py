"""Tunes glibc's heap, oneDNN's caches and Python's collector to what a process does."""

import ctypes
import gc
import importlib
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3
_MIB = 2**20


def return_frames_to_the_system() -> None:
    """By default glibc keeps frame-sized buffers on its heap, which then creeps upward under load."""
    _tune({_M_MMAP_THRESHOLD: 256 * 1024})


def keep_working_memory() -> None:
    """By default glibc gives a layer's buffers back as they are freed, and the next layer faults them in."""
    # A pad of 64 MiB or more would stop it from ever giving back what a large image took.
    _tune({_M_MMAP_THRESHOLD: 32 * _MIB, _M_TRIM_THRESHOLD: 64 * _MIB, _M_TOP_PAD: 48 * _MIB})


def keep_few_kernels() -> None:
    """oneDNN makes kernels for each new number of tokens, and its usual 1,024 of them take 500 MiB."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")


def import_for_good(module: str) -> None:
    """torch and transformers make half a million objects, which every full collection would walk."""
    if module not in sys.modules:
        gc.disable()
        try:
            importlib.import_module(module)
            gc.freeze()
        finally:
            gc.enable()


def _tune(parameters: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in parameters.items():
            ctypes.CDLL(None).mallopt(parameter, value)

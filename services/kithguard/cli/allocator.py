"""Keeps the heap from fragmenting in a process that only passes frames on."""

import ctypes
import platform

_M_MMAP_THRESHOLD = -3


def return_frames_to_the_system() -> None:
    """By default glibc keeps frame-sized buffers on its heap, which then creeps upward under load."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 256 * 1024)

"""From what a caller sends to the tiles that a model sees."""

from kithguard.core.intake.base64_text import decode_base64
from kithguard.core.intake.decode import decode_image, memory_needed

__all__ = ["decode_base64", "decode_image", "memory_needed"]

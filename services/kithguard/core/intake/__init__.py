"""From what a caller sends to the tiles that a model sees."""

from kithguard.core.intake.base64_text import decode_base64
from kithguard.core.intake.decode import Cost, cost_of, decode_image, format_name

__all__ = ["Cost", "cost_of", "decode_base64", "decode_image", "format_name"]

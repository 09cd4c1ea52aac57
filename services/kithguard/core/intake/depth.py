"""Brings every pixel mode to 8-bit L, RGB, RGBA or CMYK."""

import numpy as np
from PIL import Image

# Floats and 32-bit integers do not say which value is white. These are the conventions.
_WHITES = (1, 255, 65535, 2**31 - 1)


def eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        return _from_sixteen_bits(image)
    if image.mode in ("I", "F"):
        return _from_open_range(image)
    if image.has_transparency_data:
        return in_mode(image, "RGBA")
    if image.mode in ("1", "L"):
        return in_mode(image, "L")
    return image if image.mode == "CMYK" else in_mode(image, "RGB")


def in_mode(image: Image.Image, mode: str) -> Image.Image:
    """Pillow's `convert` copies even when it has nothing to do."""
    return image if image.mode == mode else image.convert(mode)


def _from_sixteen_bits(image: Image.Image) -> Image.Image:
    # The high byte, which is also what Pillow keeps of 16-bit colour.
    values = np.asarray(image)
    grey = Image.fromarray((values >> 8).astype(np.uint8))
    if "transparency" not in image.info:
        return grey
    alpha = Image.fromarray(values != image.info["transparency"]).convert("L")
    return Image.merge("RGBA", (grey, grey, grey, alpha))


def _from_open_range(image: Image.Image) -> Image.Image:
    values = np.array(image, np.float32)
    np.fmin(np.fmax(values, 0, out=values), _WHITES[-1], out=values)  # NaN becomes black
    # The range that holds most of the lit pixels: a few highlights must not turn the rest black.
    lit = np.count_nonzero(values)
    white = next(white for white in _WHITES if np.count_nonzero(values > white) * 2 <= lit)
    values *= 255 / white
    return Image.fromarray(np.rint(values.clip(0, 255, out=values), out=values).astype(np.uint8))

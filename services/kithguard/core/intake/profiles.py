"""Embedded ICC profiles."""

from functools import lru_cache
from io import BytesIO
from itertools import product

import numpy as np
from PIL import Image, ImageCms

from kithguard.core.intake.depth import in_mode
from kithguard.core.limits import MIB

MAX_PROFILE_BYTES = 8 * MIB
# The many published sRGB profiles differ from each other by about this many levels.
_SAME_AS_SRGB = 3
_PROBE = Image.fromarray(np.array([list(product((0, 8, 24, 64, 128, 192, 255), repeat=3))], np.uint8))
_MODES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}


def to_srgb(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None when the profile is absent, broken, meant for other pixels, or sRGB in all but name."""
    if not profile or len(profile) > MAX_PROFILE_BYTES:
        return None
    described = _MODES.get(profile[16:20])
    return _transform(profile, described) if described and (described == "CMYK") == (mode == "CMYK") else None


def corrected(tile: Image.Image, transform: ImageCms.ImageCmsTransform) -> Image.Image:
    # Greys can arrive in any mode, but a grey profile says nothing about colours.
    if transform.input_mode == "L" and np.ptp(np.asarray(tile.convert("RGB")), axis=2).any():
        return tile
    result = transform.apply(in_mode(tile, transform.input_mode))
    if tile.mode == "RGBA":
        result.putalpha(tile.getchannel("A"))
    return result


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    # Without its one-pixel cache, a transform can be shared between threads.
    flags = ImageCms.Flags.NOCACHE | ImageCms.Flags.BLACKPOINTCOMPENSATION
    try:
        transform = ImageCms.buildTransform(
            BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
        )
    except ImageCms.PyCMSError:
        return None
    probe = _PROBE.convert(mode)
    shift = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"), int)
    return transform if np.abs(shift).max() > _SAME_AS_SRGB else None

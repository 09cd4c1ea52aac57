"""Finds a file's format, holds it to the limits, and chooses the frames to check."""

import math
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from PIL import Image

from kithguard.core.errors import InvalidImage, TooLarge, UnsupportedImage
from kithguard.core.intake import bmp, gif, heif, jpeg, png, tiff, webp
from kithguard.core.intake.render import RENDER_BYTES_PER_PIXEL, render, shown_size
from kithguard.core.intake.source import Source, Truncated, check_file_size, check_sizes
from kithguard.core.limits import FRAME_PIXELS, FRAMES_CHECKED, MIB
from kithguard.core.picture import Frame, Picture, Tile

# Pillow's guard has no per-call setting and would warn below our limit. It stays on, at our limit.
Image.MAX_IMAGE_PIXELS = FRAME_PIXELS

_Reader = Callable[[bytes], Source]
_BRANDS = rb".{4}ftyp(?:.{4}){0,16}?"
_FORMATS: tuple[tuple[str, bytes, _Reader], ...] = (
    ("PNG", rb"\x89PNG", png.read),
    ("JPEG", rb"\xff\xd8", jpeg.read),
    ("WebP", rb"RIFF.{4}WEBP", webp.read),
    ("GIF", rb"GIF8", gif.read),
    ("AVIF", _BRANDS + rb"avi[fs]", heif.read_avif),
    ("HEIC", _BRANDS + rb"(?:he[iv][cxms]|m[is]f1)", heif.read_heic),
    ("TIFF", rb"II[*+]\0|MM\0[*+]", tiff.read),
    ("BMP", rb"BM.{13}\0\0\0", bmp.read),
)
# A file that stops inside its signature is cut short, not of another format.
_CUT_SIGNATURE = re.compile(
    rb"\x89P?N?|\xff|RI?F?|RIFF.{0,7}|GI?F?|\0.{0,10}|II?[*+]?|MM?\0?|B|BM.{0,15}", re.DOTALL
)
# What Pillow and libheif raise on bad data.
_DECODER_ERRORS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    ArithmeticError,
    struct.error,
)
_TILE_BYTES = 3 * MIB  # of a 1024-pixel tile


class Cost(NamedTuple):
    # An upper estimate of the bytes that `decode_image` will hold.
    memory: int
    # In all frames together.
    pixels: int


def cost_of(data: bytes) -> Cost:
    """From the file's structure alone."""
    with opened(data) as source:
        # The margins stand for row pointers and row buffers, which dominate in a very thin image.
        largest = max((width + 8) * (height + 4) for width, height in source.sizes)
        tiles = min(len(source.sizes), 2 * FRAMES_CHECKED) + 3
        memory = largest * (source.bytes_per_pixel + RENDER_BYTES_PER_PIXEL) + tiles * _TILE_BYTES
        return Cost(memory + 3 * len(data) + source.other_bytes, sum(map(math.prod, source.sizes)))


def decode_image(data: bytes, tile: Tile) -> Picture:
    """What a viewer shows of a file, as tiles. Safe to call from many threads."""
    with opened(data) as source:
        count = len(source.sizes)
        spread = {round(step * (count - 1) / (FRAMES_CHECKED - 1)) for step in range(FRAMES_CHECKED)}
        earliest: dict[Frame, int] = {}
        evenly: dict[Frame, int] = {}
        # Every frame is decoded, so that damage anywhere is found; only those that can be chosen are scaled.
        for number, view in enumerate(source.views()):
            if number == 0:
                width, height = shown_size(view)
            room = len(earliest) <= FRAMES_CHECKED
            if room or number in spread:
                frame = render(view, tile)
                if room:
                    earliest.setdefault(frame, number)
                if number in spread:
                    evenly.setdefault(frame, number)
        # Repeats among the evenly spaced frames leave places, which the earliest others take.
        chosen = list(evenly | earliest)[:FRAMES_CHECKED]
        frames = tuple(sorted(chosen, key=(evenly | earliest).__getitem__))
        sampled = len(earliest) > FRAMES_CHECKED
        return Picture(width, height, max(count, len(frames)), frames, sampled, source.prompt())


def format_name(data: bytes) -> str:
    return _format_of(data)[0]


@contextmanager
def opened(data: bytes) -> Iterator[Source]:
    check_file_size(len(data))
    name, read = _format_of(data)
    try:
        source = read(data)
        check_sizes(source.sizes)
        yield source
    except Truncated:
        raise InvalidImage(f"The {name} file is truncated.") from None
    except Image.DecompressionBombError:
        raise TooLarge(f"The image is over the limit of {FRAME_PIXELS // 10**6} megapixels.") from None
    except _DECODER_ERRORS as error:
        # A decoder's own message can quote the file.
        raise InvalidImage(
            f"The {name} file is truncated, corrupt or of a kind that cannot be read."
        ) from error


def _format_of(data: bytes) -> tuple[str, _Reader]:
    for name, signature, read in _FORMATS:
        if re.match(signature, data, re.DOTALL):
            return name, read
    if _CUT_SIGNATURE.fullmatch(data):
        raise InvalidImage("The image file is truncated.")
    names = ", ".join(name for name, _, _ in _FORMATS)
    raise UnsupportedImage(f"The file is not in a supported image format: {names}.")

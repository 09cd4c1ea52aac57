"""Images for pages. They are drawn anew from their pixels, so a page never serves a file that was sent in."""

import asyncio
import io
import math
from concurrent.futures import ThreadPoolExecutor

from fastapi import Response
from PIL import Image, ImageFilter

from kithguard.core.intake import decode_image
from kithguard.core.intake.clean_copy import every_frame
from kithguard.core.picture import Tile

_CLEAR_SIDE = 896
# A longer animation grows downwards, so that its frames stay large enough to judge.
_MOST_COLUMNS = 4
_JPEG_SIDE = 65_500
# So few pixels that no sharpening brings the picture back.
_BLURRED = Tile(side=8, step=1)
_BLURRED_SCALE = 32
# One image at a time, which bounds the memory that decoding takes.
_DRAWING = ThreadPoolExecutor(1, thread_name_prefix="pictures")


async def response(image: bytes, *, clear: bool) -> Response:
    return Response(await asyncio.wrap_future(_DRAWING.submit(_draw, image, clear)), media_type="image/jpeg")


def _draw(image: bytes, clear: bool) -> bytes:
    file = io.BytesIO()
    (_side_by_side(image) if clear else _blurred(image)).save(file, "JPEG", quality=90)
    return file.getvalue()


def _blurred(image: bytes) -> Image.Image:
    first = decode_image(image, _BLURRED).frames[0]
    frame = Image.frombytes("RGB", first.size, first.rgb)
    size = frame.width * _BLURRED_SCALE, frame.height * _BLURRED_SCALE
    return frame.resize(size, Image.Resampling.BILINEAR).filter(ImageFilter.GaussianBlur(_BLURRED_SCALE / 2))


def _side_by_side(image: bytes) -> Image.Image:
    """Every frame, checked or not: the harm may be in any of them, and nothing should flash."""
    frames, _ = every_frame(image)
    columns = min(_MOST_COLUMNS, math.ceil(math.sqrt(len(frames))))
    rows = math.ceil(len(frames) / columns)
    for frame in frames:
        frame.thumbnail((_CLEAR_SIDE, min(_CLEAR_SIDE, _JPEG_SIDE // rows)))
    width, height = max(frame.width for frame in frames), max(frame.height for frame in frames)
    sheet = Image.new("RGB", (columns * width, rows * height), "gray")
    for index, frame in enumerate(frames):
        sheet.paste(frame, (index % columns * width, index // columns * height))
    return sheet

"""Images for pages. They are drawn anew from their pixels, so a page never serves a file that was sent in."""

import asyncio
import io
import math
from concurrent.futures import ThreadPoolExecutor

from fastapi import Response
from PIL import Image, ImageFilter

from kithguard.core.intake import decode_image
from kithguard.core.picture import Tile

_CLEAR = Tile(side=896, step=4)
# So few pixels that no sharpening brings the picture back.
_BLURRED = Tile(side=8, step=1)
_BLURRED_SCALE = 32
# One image at a time, which bounds the memory that decoding takes.
_DRAWING = ThreadPoolExecutor(1, thread_name_prefix="pictures")


async def response(image: bytes, *, clear: bool) -> Response:
    return Response(await asyncio.wrap_future(_DRAWING.submit(_draw, image, clear)), media_type="image/jpeg")


def _draw(image: bytes, clear: bool) -> bytes:
    picture = decode_image(image, _CLEAR if clear else _BLURRED)
    frames = [Image.frombytes("RGB", frame.size, frame.rgb) for frame in picture.frames]
    file = io.BytesIO()
    (_side_by_side(frames) if clear else _blurred(frames[0])).save(file, "JPEG", quality=90)
    return file.getvalue()


def _blurred(frame: Image.Image) -> Image.Image:
    size = frame.width * _BLURRED_SCALE, frame.height * _BLURRED_SCALE
    return frame.resize(size, Image.Resampling.BILINEAR).filter(ImageFilter.GaussianBlur(_BLURRED_SCALE / 2))


def _side_by_side(frames: list[Image.Image]) -> Image.Image:
    """Every frame that the model checks: the harm may be in any of them, and nothing should flash."""
    columns = math.ceil(math.sqrt(len(frames)))
    width, height = max(frame.width for frame in frames), max(frame.height for frame in frames)
    sheet = Image.new("RGB", (columns * width, math.ceil(len(frames) / columns) * height), "gray")
    for index, frame in enumerate(frames):
        sheet.paste(frame, (index % columns * width, index // columns * height))
    return sheet

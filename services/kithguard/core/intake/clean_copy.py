"""A new file made from the pixels alone, so that nothing else of the original can be in it."""

import io
import math
from dataclasses import dataclass

from PIL import Image

from kithguard.core.intake.decode import opened
from kithguard.core.intake.render import render
from kithguard.core.picture import Tile

_LONGEST_SIDE = 2048
_ALL_FRAMES_PIXELS = 32_000_000
# Slow enough that a single frame can be seen, and that nothing flashes three times in a second.
_FRAME_MILLISECONDS = 200
_QUALITY = 90


@dataclass(frozen=True)
class _Fit(Tile):
    """Keeps the proportions, and never enlarges."""

    pixels: int = 0

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        scale = min(1, self.side / max(width, height), math.sqrt(self.pixels / (width * height)))
        return max(1, round(width * scale)), max(1, round(height * scale))


def copy_memory(pixels: int) -> int:
    """The most bytes that `clean_copy` holds on top of what decoding does."""
    return 12 * min(pixels, _ALL_FRAMES_PIXELS)


def every_frame(data: bytes) -> tuple[list[Image.Image], Tile]:
    """What a viewer shows, without a frame that repeats the one before it, and the size that they fit."""
    frames, last = [], None
    with opened(data) as source:
        fit = _Fit(_LONGEST_SIDE, pixels=_ALL_FRAMES_PIXELS // len(source.sizes))
        for view in source.views():
            if (frame := render(view, fit)) != last:
                frames.append(Image.frombytes("RGB", frame.size, frame.rgb))
            last = frame
    return frames, fit


def clean_copy(data: bytes) -> bytes:
    """What a viewer shows: a JPEG or, with every frame of an animation, a WebP."""
    frames, fit = every_frame(data)
    if len(frames) == 1:
        return as_jpeg(frames[0])
    # A file's pages may differ in size, and a WebP's frames may not.
    size = fit.size_for(max(each.width for each in frames), max(each.height for each in frames))
    for number, each in enumerate(frames):
        if each.size != size:
            frames[number] = _letterboxed(each, size)
    file = io.BytesIO()
    frames[0].save(
        file,
        "WEBP",
        save_all=True,
        append_images=frames[1:],
        duration=_FRAME_MILLISECONDS,
        quality=_QUALITY,
        method=0,
        # Every frame whole. Otherwise each is encoded several ways, to find the smallest.
        kmin=1,
        kmax=1,
    )
    return file.getvalue()


def as_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=_QUALITY, subsampling=0)
    return file.getvalue()


def _letterboxed(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    image.thumbnail(size)
    canvas = Image.new("RGB", size, "grey")
    canvas.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    return canvas

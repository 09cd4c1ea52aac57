"""AVIF and HEIC, two codecs in one container. The container's rotation counts, and EXIF's does not."""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

import pillow_heif
from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from kithguard.core.errors import UnsupportedImage
from kithguard.core.intake.exif import orientation_in, prompt_in_exif
from kithguard.core.intake.prompt import memory_for_text
from kithguard.core.intake.source import (
    BlockBudget,
    Source,
    Truncated,
    View,
    check_frame_count,
    check_frame_size,
    each_frame,
    take,
)

_STILL, _SEQUENCE = b"avif", b"avis"
_EXTENT = re.compile(rb"ispe\0.{3}(.{8})", re.DOTALL)
_REFUSED = (SyntaxError, ValueError, RuntimeError, struct.error)
# An AV1 decoder keeps up to eight earlier frames, of up to four 16-bit planes.
_STILL_BYTES_PER_PIXEL, _SEQUENCE_BYTES_PER_PIXEL = 24, 88


def read_avif(data: bytes) -> Source:
    animated = b"moov" in _boxes(data)
    files = [_open_avif(data, _SEQUENCE if animated else _STILL)]
    count = files[0].n_frames
    check_frame_count(count)
    if animated:
        # A viewer that cannot play the sequence shows this still, which need not be one of its frames.
        with suppress(*_REFUSED):
            files.append(_open_avif(data, _STILL))
        check_frame_size(files[-1].size)
    exif = files[0].info.get("exif", b"")

    def views() -> Iterator[View]:
        for file in files:
            # Pillow has put the container's rotation in place of EXIF's.
            orientation = orientation_in(file.info.get("exif", b""))
            for image in each_frame(file, file.n_frames):
                yield View(image, orientation, file.info.get("icc_profile"))

    bytes_per_pixel = _SEQUENCE_BYTES_PER_PIXEL if animated else _STILL_BYTES_PER_PIXEL
    stills = sum(2 * _STILL_BYTES_PER_PIXEL * file.width * file.height for file in files[1:])
    other_bytes = stills + memory_for_text(len(exif))
    return Source([files[0].size] * count, views, bytes_per_pixel, lambda: prompt_in_exif(exif), other_bytes)


def _open_avif(data: bytes, brand: bytes) -> AvifImageFile:
    # The brand decides whether libavif reads the still or the sequence.
    if data[8:12] != brand:
        data = b"".join([data[:8], brand, memoryview(data)[12:]])
    try:
        return AvifImageFile(BytesIO(data))
    except _REFUSED:
        # Broken EXIF fails the whole file, unless its item is of a type that nothing reads.
        return AvifImageFile(BytesIO(data.replace(b"\0\0Exif", b"\0\0skip")))


def read_heic(data: bytes) -> Source:
    boxes = _boxes(data)
    if b"moov" in boxes:
        raise UnsupportedImage(
            "The HEIC file holds a video, whose frames cannot be read. Send AVIF, WebP or GIF."
        )
    # An image is decoded whole and cropped afterwards, and libheif reports only the cropped size.
    extents = (struct.unpack(">II", found[1]) for found in _EXTENT.finditer(boxes.get(b"meta", b"")))
    width, height = max(extents, key=math.prod)
    check_frame_size((width, height))
    # Its top-level images, the primary first. Thumbnails, depth maps and gain maps are not among them.
    pictures: list[Any] = sorted(
        pillow_heif.open_heif(data, remove_stride=False), key=lambda each: not each.info["primary"]
    )
    exif = pictures[0].info["exif"] or b""

    def views() -> Iterator[View]:
        while pictures:
            picture = pictures.pop(0)  # it keeps its pixels for as long as it lives
            picture.load()
            image = Image.frombytes(
                picture.mode, picture.size, picture.data, "raw", picture.mode, picture.stride
            )
            yield View(image, profile=picture.info.get("icc_profile"))

    sizes = [picture.size for picture in pictures]
    cropped_away = max(0, width * height - max(map(math.prod, sizes)))
    other_bytes = cropped_away * _STILL_BYTES_PER_PIXEL + memory_for_text(len(exif))
    return Source(sizes, views, _STILL_BYTES_PER_PIXEL, lambda: prompt_in_exif(exif), other_bytes)


def _boxes(data: bytes) -> dict[bytes, memoryview]:
    boxes: dict[bytes, memoryview] = {}
    budget, start = BlockBudget(), 0
    while start + 8 <= len(data):
        budget.spend()
        length, kind = struct.unpack_from(">I4s", data, start)
        if length == 1:
            length = int.from_bytes(take(data, start + 8, 8))
        length = length or len(data) - start
        boxes[kind] = memoryview(data)[start : start + length]
        start += length
        # Anything else that overruns is a trailer, which phones add.
        if start > len(data) and kind in (b"ftyp", b"meta", b"moov", b"mdat"):
            raise Truncated
    return boxes

"""TIFF, whose pages can each have their own size, mode, orientation and profile."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import TiffImageFile

from kithguard.core.intake.source import (
    BlockBudget,
    Size,
    Source,
    Truncated,
    View,
    check_frame_count,
    check_sizes,
    each_frame,
)
from kithguard.core.intake.tags import Directory, read_directory

_WHITE_IS_ZERO = 0


class _Pages(TiffImageFile):
    # Pillow reads a lone page's EXIF directories as it loads, and fails on a broken one.
    is_animated = True


def read(data: bytes) -> Source:
    pages = _pages(data)
    sizes = [(page.number(Base.ImageWidth), page.number(Base.ImageLength)) for page in pages]
    check_sizes(sizes)
    # Tiles are decoded whole, and can be far larger than their page.
    tiled = [_tiled_size(page, size) for page, size in zip(pages, sizes, strict=True)]
    check_sizes(tiled)
    tile_bytes = max(page.number(Base.TileWidth) * page.number(Base.TileLength) for page in pages) * 8

    def views() -> Iterator[View]:
        # Pillow has turned each page already.
        for page, image in zip(pages, each_frame(_Pages(BytesIO(data)), len(pages)), strict=True):
            yield View(_full_range(image, page), profile=bytes(page.raw(Base.InterColorProfile)))

    return Source(sizes, views, 12, other_bytes=tile_bytes + _bookkeeping_bytes(pages))


def _pages(data: bytes) -> list[Directory]:
    budget = BlockBudget()
    pages: dict[int, Directory] = {}
    offset = None
    while offset != 0 and offset not in pages:
        page = read_directory(data, budget, offset)
        pages[page.offset] = page
        check_frame_count(len(pages))
        _check_whole(page, budget)
        offset = page.next_offset
    return list(pages.values())


def _check_whole(page: Directory, budget: BlockBudget) -> None:
    for tag in page.entries:
        page.raw(tag)
    width, height = page.number(Base.ImageWidth), page.number(Base.ImageLength)
    if Base.StripOffsets in page.entries:
        starts, lengths = page.numbers(Base.StripOffsets), page.numbers(Base.StripByteCounts)
        needed = -(-height // (page.number(Base.RowsPerStrip) or height))
    else:
        starts, lengths = page.numbers(Base.TileOffsets), page.numbers(Base.TileByteCounts)
        needed = -(-width // page.number(Base.TileWidth)) * -(-height // page.number(Base.TileLength))
    budget.spend(len(starts))
    if len(starts) < needed or (len(lengths) and (starts.astype(float) + lengths).max() > len(page.data)):
        raise Truncated


def _tiled_size(page: Directory, size: Size) -> Size:
    return max(size[0], page.number(Base.TileWidth)), max(size[1], page.number(Base.TileLength))


def _bookkeeping_bytes(pages: list[Directory]) -> int:
    """Pillow makes several Python objects for each tag, strip and tile, and one for each number."""
    numbers = sum(count for page in pages for _, width, count in page.entries.values() if width > 1)
    pieces = (Base.StripOffsets, Base.TileOffsets)
    objects = sum(len(page.entries) + sum(len(page.numbers(tag)) for tag in pieces) for page in pages)
    return 500 * objects + 200 * numbers


def _full_range(image: Image.Image, page: Directory) -> Image.Image:
    """Pillow leaves deep greys as stored: 12 bits unscaled, and white-is-zero not inverted."""
    if not image.mode.startswith("I;16"):
        return image
    values = np.asarray(image) << (16 - page.number(Base.BitsPerSample))
    inverted = page.number(Base.PhotometricInterpretation, 1) == _WHITE_IS_ZERO
    return Image.fromarray(~values if inverted else values)

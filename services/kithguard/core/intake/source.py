"""What the reader of each format returns, and the checks that the readers share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PIL import Image

from kithguard.core import limits
from kithguard.core.errors import InvalidImage, TooLarge

Size = tuple[int, int]

# Chunks, segments or strips. Encoders stay far below this, and each one costs a turn of a Python loop.
MAX_BLOCKS = 500_000


class Truncated(Exception):
    """The file ends before its own structure says that it should."""


@dataclass(frozen=True)
class View:
    """One frame at full size. Its reader may draw the next frame over it."""

    image: Image.Image
    orientation: int = 1
    profile: bytes | None = None


@dataclass(frozen=True)
class Source:
    """A file whose structure has been read, and none of its pixels."""

    sizes: list[Size]
    views: Callable[[], Iterator[View]]
    # The most that this format's decoder holds for a pixel, with the decoded frame itself.
    bytes_per_pixel: int
    prompt: Callable[[], str | None] = lambda: None
    # What is held whatever the frame's size: parsed metadata, mostly.
    other_bytes: int = 0


def check_file_size(length: int) -> None:
    if not length:
        raise InvalidImage("The image is empty.")
    if length > limits.IMAGE_BYTES:
        raise TooLarge(f"The image is over the limit of {limits.IMAGE_BYTES // limits.MIB} MiB.")


def check_frame_size(size: Size) -> None:
    width, height = size
    if width <= 0 or height <= 0:
        raise InvalidImage("The image has a frame with no pixels.")
    if width * height > limits.FRAME_PIXELS:
        raise TooLarge(
            f"The image is {width}×{height}, over the limit of {limits.FRAME_PIXELS // 10**6} megapixels."
        )


def check_frame_count(count: int) -> None:
    if count > limits.ANIMATION_FRAMES:
        raise TooLarge(f"The image has more than the limit of {limits.ANIMATION_FRAMES:,} frames.")


def check_sizes(sizes: list[Size]) -> None:
    if not sizes:
        raise InvalidImage("The image has no frames.")
    check_frame_count(len(sizes))
    for size in sizes:
        check_frame_size(size)
    if sum(width * height for width, height in sizes) > limits.ANIMATION_PIXELS:
        raise TooLarge(
            f"The frames add up to more than the limit of {limits.ANIMATION_PIXELS // 10**6} megapixels."
        )


class BlockBudget:
    """Counts the pieces of one file."""

    def __init__(self) -> None:
        self._left = MAX_BLOCKS

    def spend(self, blocks: int = 1) -> None:
        self._left -= blocks
        if self._left < 0:
            raise TooLarge(f"The image file is split into more than the limit of {MAX_BLOCKS:,} blocks.")


def take(data: bytes | memoryview, start: int, length: int) -> memoryview:
    if start + length > len(data):
        raise Truncated
    return memoryview(data)[start : start + length]


def each_frame(image: Image.Image, count: int) -> Iterator[Image.Image]:
    for number in range(count):
        image.seek(number)
        image.load()
        yield image

"""An image as the model sees it."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True)
class Tile:
    """The one tile that a model looks at."""

    side: int
    # Models that take any shape get about side² pixels in the image's own proportions, in whole steps.
    step: int | None = None

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        if self.step is None:
            return self.side, self.side
        steps = self.side // self.step
        stretch = math.sqrt(min(max(width / height, 1 / 4), 4))
        return max(1, round(steps * stretch)) * self.step, max(1, round(steps / stretch)) * self.step

    def blank(self) -> "Frame":
        width, height = size = self.size_for(1, 1)
        return Frame.of(size, b"\x80" * (3 * width * height))


@dataclass(frozen=True)
class Frame:
    """Tile-sized 8-bit RGB pixels, row by row. Equal pixels have equal digests."""

    size: tuple[int, int]
    rgb: bytes = field(repr=False, compare=False)
    digest: str

    @classmethod
    def of(cls, size: tuple[int, int], rgb: bytes) -> Self:
        digest = hashlib.sha256(b"%dx%d:" % size)
        digest.update(rgb)
        return cls(size, rgb, digest.hexdigest())


@dataclass(frozen=True)
class Picture:
    """A decoded file. Width and height are as a viewer shows it."""

    width: int
    height: int
    frame_count: int
    # The distinct frames, or a sample of them when there are too many to check.
    frames: tuple[Frame, ...]
    sampled: bool
    # What the generator that made the file recorded as its positive prompt.
    prompt: str | None = field(default=None, repr=False)

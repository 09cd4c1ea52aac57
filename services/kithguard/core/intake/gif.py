"""GIF. Pillow takes the end of the data for the end of the animation, so the blocks are walked here."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from PIL import Image

from kithguard.core.errors import InvalidImage
from kithguard.core.intake.animation import PLAYBACK_BYTES_PER_PIXEL, Disposal, Placement, play
from kithguard.core.intake.source import BlockBudget, Source, Truncated, View, check_frame_count, take

_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}
_GREYS = bytes(level for level in range(256) for _ in "RGB")


@dataclass(frozen=True)
class _Frame:
    place: Placement
    palette: bytes
    transparent: int | None
    interlaced: bool
    codes: memoryview

    def decoded(self) -> Image.Image:
        image = Image.frombytes(
            "P", self.place.size, self.codes[1:], "gif", self.codes[0], self.interlaced, -1
        )
        image.putpalette(self.palette.ljust(768, b"\0"))
        if self.transparent is not None:
            image.info["transparency"] = self.transparent
        return image


def read(data: bytes) -> Source:
    width, height, flags = struct.unpack("<HHB", take(data, 6, 5))
    frames = _frames(data, _palette(data, 13, flags))
    # Viewers differ on a frame that overhangs the canvas. Growing it hides nothing.
    for frame in frames:
        width, height = max(width, frame.place.box[2]), max(height, frame.place.box[3])
    size = width, height
    still = len(frames) == 1 and frames[0].place.size == size

    def views() -> Iterator[View]:
        patches = ((frame.decoded(), frame.place) for frame in frames)
        return map(View, [frames[0].decoded()] if still else play(size, patches))

    return Source([size] * len(frames), views, 1 if still else PLAYBACK_BYTES_PER_PIXEL)


def _frames(data: bytes, shared_palette: bytes) -> list[_Frame]:
    frames: list[_Frame] = []
    budget, start = BlockBudget(), 13 + len(shared_palette)
    control = index = 0
    while (kind := bytes(take(data, start, 1))) != b";":
        budget.spend()
        if kind == b"!":
            if data.startswith(b"!\xf9", start):
                control, index = struct.unpack("<B2xB", take(data, start + 3, 4))
            start = _end_of_blocks(data, start + 2, budget)
        elif kind == b",":
            left, top, width, height, flags = struct.unpack("<4HB", take(data, start + 1, 9))
            palette = _palette(data, start + 10, flags)
            codes_start = start + 10 + len(palette)
            start = _end_of_blocks(data, codes_start + 1, budget)
            place = Placement(
                left, top, (width, height), True, _DISPOSALS.get(control >> 2 & 7, Disposal.KEEP)
            )
            transparent = index if control & 1 else None
            codes = memoryview(data)[codes_start:start]
            frames.append(
                _Frame(place, palette or shared_palette or _GREYS, transparent, bool(flags & 64), codes)
            )
            check_frame_count(len(frames))
            control = 0
        elif kind == b"\0":  # some encoders end a block twice
            start += 1
        else:
            raise InvalidImage("The GIF file is corrupt: it has a block of no known kind.")
    return frames


def _palette(data: bytes, start: int, flags: int) -> bytes:
    return bytes(take(data, start, 6 << (flags & 7))) if flags & 128 else b""


def _end_of_blocks(data: bytes, start: int, budget: BlockBudget) -> int:
    while start < len(data):
        if not data[start]:
            return start + 1
        budget.spend()
        start += data[start] + 1
    raise Truncated

"""Plays the patches of a GIF or an APNG as a browser does.

Pillow's own playback clears to a palette colour where a browser clears to nothing, and thins the
canvas under a translucent patch.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from PIL import Image

from kithguard.core.intake.depth import eight_bit
from kithguard.core.intake.source import Size

# The canvas, a copy to restore, and the patch as decoded, in RGBA, and twice more while it is blended.
PLAYBACK_BYTES_PER_PIXEL = 24


class Disposal(Enum):
    KEEP = auto()
    CLEAR = auto()
    RESTORE = auto()


@dataclass(frozen=True)
class Placement:
    left: int
    top: int
    size: Size
    blend: bool = False
    disposal: Disposal = Disposal.KEEP

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.left + self.size[0], self.top + self.size[1]


def play(size: Size, patches: Iterable[tuple[Image.Image, Placement]]) -> Iterator[Image.Image]:
    canvas = Image.new("RGBA", size)
    for patch, place in patches:
        beneath = canvas.crop(place.box) if place.disposal is Disposal.RESTORE else None
        if place.blend and patch.has_transparency_data:
            canvas.alpha_composite(eight_bit(patch), place.box[:2])
        else:
            canvas.paste(eight_bit(patch), place.box)
        yield canvas
        if place.disposal is not Disposal.KEEP:
            canvas.paste(beneath or (0, 0, 0, 0), place.box)

"""BMP."""

from collections.abc import Iterator
from io import BytesIO

from PIL.BmpImagePlugin import BmpImageFile

from kithguard.core.intake.source import Source, View, check_frame_size, take


def read(data: bytes) -> Source:
    image = BmpImageFile(BytesIO(data))
    check_frame_size(image.size)
    match image.tile[0]:
        case ("raw", _, int(start), (_, int(row_bytes), _)):
            take(data, start, row_bytes * image.height)

    def views() -> Iterator[View]:
        image.load()
        # Writers often leave the alpha byte at zero throughout, so browsers show such a file as opaque.
        if image.mode == "RGBA" and image.getchannel("A").getbbox() is None:
            image.putalpha(255)
        yield View(image)

    return Source([image.size], views, 4)

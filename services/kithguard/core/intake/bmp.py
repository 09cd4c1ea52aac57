"""BMP."""

from collections.abc import Iterator
from io import BytesIO

from PIL.BmpImagePlugin import BmpImageFile

from kithguard.core.intake.source import Source, View


def read(data: bytes) -> Source:
    image = BmpImageFile(BytesIO(data))

    def views() -> Iterator[View]:
        image.load()
        # Writers often leave the alpha byte at zero throughout, so browsers show such a file as opaque.
        if image.mode == "RGBA" and image.getchannel("A").getbbox() is None:
            image.putalpha(255)
        yield View(image)

    return Source([image.size], views, 4, lambda: None)

"""WebP, which libwebp plays itself."""

from collections.abc import Iterator
from io import BytesIO

from PIL.WebPImagePlugin import WebPImageFile

from kithguard.core.intake.exif import orientation_in, prompt_in_exif
from kithguard.core.intake.prompt import memory_for_text
from kithguard.core.intake.source import Source, View, check_frame_count, each_frame, take


def read(data: bytes) -> Source:
    take(data, 8, int.from_bytes(data[4:8], "little"))
    file = WebPImageFile(BytesIO(data))
    check_frame_count(file.n_frames)
    exif = file.info.get("exif", b"")

    def views() -> Iterator[View]:
        orientation = orientation_in(exif)
        for image in each_frame(file, file.n_frames):
            yield View(image, orientation, file.info.get("icc_profile"))

    return Source(
        [file.size] * file.n_frames, views, 20, lambda: prompt_in_exif(exif), memory_for_text(len(exif))
    )

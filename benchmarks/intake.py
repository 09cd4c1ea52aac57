"""CPU time of `decode_image`, beside plain Pillow's open, convert and resize of the same file.

Run: python -m benchmarks.intake
"""

import base64
import os
import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from statistics import median

import numpy as np
import pillow_heif
from PIL import Image
from PIL.ExifTags import Base
from sklearn.datasets import load_sample_image

from kithguard.core.intake import cost_of, decode_base64, decode_image
from kithguard.core.picture import Tile

TILE = Tile(512)
ROUNDS = 9


def photo(width: int, height: int) -> Image.Image:
    """With grain, since an enlarged photo compresses better than a real one."""
    enlarged = np.asarray(Image.fromarray(load_sample_image("china.jpg")).resize((width, height)))
    grain = np.random.default_rng(0).integers(-3, 4, (height, width, 1))
    return Image.fromarray((enlarged + grain).clip(0, 255).astype(np.uint8))


def saved(image: Image.Image, kind: str, **options: object) -> bytes:
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def files() -> Iterator[tuple[str, bytes]]:
    for width, height in ((512, 512), (1024, 1024), (2048, 2048), (4032, 3024)):
        for kind in ("PNG", "JPEG", "WEBP"):
            yield f"{kind} {width}×{height}", saved(photo(width, height), kind, quality=90)
    image = photo(1024, 1024)
    for kind in ("AVIF", "HEIF", "GIF", "TIFF", "BMP"):
        yield f"{kind} 1024×1024", saved(image, kind)
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    yield "PNG 1024×1024, transparent", saved(image, "PNG")
    sideways = Image.Exif()
    sideways[Base.Orientation] = 6
    yield "JPEG 4032×3024, turned", saved(photo(4032, 3024), "JPEG", quality=90, exif=sideways)


def plain_pillow(data: bytes) -> Image.Image:
    return Image.open(BytesIO(data)).convert("RGB").resize((TILE.side, TILE.side), Image.Resampling.BICUBIC)


def milliseconds(*calls: Callable[[], object]) -> list[float]:
    """Each call's median. They take turns, so that a busy spell falls on all of them."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, taken in zip(calls, times, strict=True):
            start = time.process_time()
            call()
            taken.append(time.process_time() - start)
    return [median(taken) * 1000 for taken in times]


def main() -> None:
    pillow_heif.register_heif_opener()
    print(f"{platform.machine()}, {os.cpu_count()} cores, Pillow {Image.__version__}. Median CPU ms.\n")
    print("| File | Pillow | `decode_image` | Ratio | `cost_of` | `decode_base64` |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, data in files():
        plain, ours, estimate, text = milliseconds(
            partial(plain_pillow, data),
            partial(decode_image, data, TILE),
            partial(cost_of, data),
            partial(decode_base64, base64.b64encode(data).decode()),
        )
        print(f"| {name} | {plain:.1f} | {ours:.1f} | {ours / plain:.2f} | {estimate:.2f} | {text:.2f} |")


if __name__ == "__main__":
    main()

import struct
import subprocess
import sys
import tracemalloc
import zlib

import pytest
from PIL import Image
from PIL.ExifTags import Base

from kithguard.core.errors import TooLarge
from kithguard.core.intake import cost_of, decode_image
from kithguard.core.limits import IMAGE_BYTES, MIB
from tests.support.images import (
    TILE,
    chunk,
    digests,
    encoded,
    exif,
    raw_gif,
    raw_png,
    rgb_profile,
    scene,
    with_chunks,
)

pytestmark = pytest.mark.filterwarnings("error")

PEAK = """
import re, sys
from pathlib import Path
from kithguard.core.intake import decode_image
from kithguard.core.picture import Tile

def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

data = Path(sys.argv[1]).read_bytes()
before = kilobytes("VmRSS")
decode_image(data, Tile(512))
print((kilobytes("VmHWM") - before) * 1024)
"""


def refused(file, cause):
    for call in (cost_of, digests):
        with pytest.raises(TooLarge, match=cause):
            call(file)


def claiming(kind, width, height):
    """A small file whose header gives this size."""
    file = encoded(scene((77, 66)), kind)
    if kind == "PNG":
        return raw_png((width, height), [])
    layout = {"JPEG": ">HH", "GIF": "<HH", "BMP": "<II", "WEBP": "<HH", "AVIF": ">II"}[kind]
    real = (66, 77) if kind == "JPEG" else (77, 66)
    return file.replace(struct.pack(layout, *real), struct.pack(layout, width, height), 1)


def test_the_file_size_limit_is_exact():
    file = encoded(scene())
    assert digests(file.ljust(IMAGE_BYTES, b"\0")) == digests(file)
    refused(file.ljust(IMAGE_BYTES + 1, b"\0"), "64 MiB")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "WEBP", "AVIF"])
def test_the_header_alone_decides_the_pixel_limit(kind):
    if kind != "BMP":  # whose header also shows that the pixels are missing
        assert cost_of(claiming(kind, 10_000, 10_000)).memory > 4 * 10**8
    refused(claiming(kind, 10_000, 10_001), "100 megapixels")
    refused(claiming(kind, 16_000, 16_000), "100 megapixels")


@pytest.mark.parametrize(("kind", "options"), [("PNG", {}), ("TIFF", {"compression": "group4"})])
def test_a_hundred_megapixels_decode_without_a_warning(kind, options):
    picture = decode_image(encoded(Image.new("1", (10_000, 10_000), 1), kind, **options), TILE)
    assert (picture.width, set(picture.frames[0].rgb)) == (10_000, {255})


def test_a_heic_is_held_to_the_limit_before_it_is_cropped():
    file = encoded(scene((77, 67)), "HEIC")
    assert b"clap" in file
    extent = file.index(b"ispe") + 8
    refused(file[:extent] + struct.pack(">II", 10_000, 10_002) + file[extent + 8 :], "100 megapixels")


def test_a_later_page_is_held_to_the_pixel_limit():
    pages = [Image.new("1", (8, 8)), Image.new("1", (10_001, 10_000))]
    refused(encoded(pages, "TIFF", compression="group4"), "100 megapixels")


def test_the_animation_pixel_limit_is_exact():
    assert cost_of(raw_gif((2000, 2000), [(0, 0, 0, 0)] * 100)).pixels == 400_000_000
    refused(raw_gif((2000, 2000), [(0, 0, 0, 0)] * 101), "400 megapixels")


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF"])
def test_the_frame_limit_is_exact(kind):
    frames = [Image.new("L", (2, 2), number % 2 * 255) for number in range(1001)]
    options = {"lossless": True, "method": 0}
    assert decode_image(encoded(frames[:1000], kind, **options), TILE).frame_count == 1000
    refused(encoded(frames, kind, **options), "1,000 frames")


def test_endless_scans_are_refused():
    file = encoded(scene(), "JPEG", progressive=True)
    last_scan = file[file.rindex(b"\xff\xda") : -2]
    refused(file[:-2] + last_scan * 100 + file[-2:], "100 scans")


def test_endless_empty_chunks_are_refused():
    refused(with_chunks(encoded(scene()), chunk(b"noOp") * 500_000), "500,000 blocks")


def test_megabytes_of_metadata_do_not_get_in_the_way():
    file, filler = encoded(scene()), b"x" * (10 * MIB)
    heavy = with_chunks(
        file,
        chunk(b"tEXt", b"workflow\0" + filler),
        *[chunk(b"zTXt", b"notes\0\0" + zlib.compress(filler))] * 8,
        chunk(b"iCCP", b"padded\0\0" + zlib.compress(filler[: 4 * MIB])),
        chunk(b"zTXt", b"parameters\0\0" + zlib.compress(b"a duck\nNegative prompt: " + filler)),
    )
    assert digests(heavy) == digests(file)
    assert decode_image(heavy, TILE).prompt == "a duck"


def test_compressed_metadata_bombs_stay_bounded():
    deflater = zlib.compressobj()
    bomb = b"".join(deflater.compress(bytes(MIB)) for _ in range(200)) + deflater.flush()
    chunks = [chunk(b"zTXt", b"parameters\0\0" + bomb), chunk(b"iTXt", b"prompt\0\1\0\0\0" + bomb)]
    file = with_chunks(encoded(scene()), chunk(b"iCCP", b"bomb\0\0" + bomb), *chunks * 20)
    tracemalloc.start()
    try:
        picture = decode_image(file, TILE)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert picture == decode_image(encoded(scene()), TILE)
    assert peak < 50 * MIB


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize(
    ("kind", "mode", "size", "frames", "options"),
    [
        ("PNG", "LA", (3000, 2000), 1, {"compress_level": 1}),
        (
            "PNG",
            "RGBA",
            (3000, 2000),
            1,
            {"exif": exif({Base.Orientation: 6}), "icc_profile": rgb_profile(1.0)},
        ),
        ("JPEG", "CMYK", (3000, 2000), 1, {"progressive": True}),
        ("WEBP", "RGBA", (3000, 2000), 1, {"method": 0}),
        ("TIFF", "F", (3000, 2000), 1, {"compression": "packbits"}),
        ("TIFF", "L", (512, 512), 300, {"compression": "tiff_lzw"}),
        ("PNG", "L", (1, 2_000_000), 1, {}),
    ],
)
def test_the_estimate_covers_real_peak_memory(kind, mode, size, frames, options, tmp_path):
    images = [
        scene((8, 8), seed).convert(mode).resize(size, Image.Resampling.NEAREST) for seed in range(frames)
    ]
    if images[0].has_transparency_data:
        images[0].putalpha(200)
    path = tmp_path / "image"
    path.write_bytes(encoded(images, kind, **options))
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, path]))
    assert 0 < peak <= cost_of(path.read_bytes()).memory

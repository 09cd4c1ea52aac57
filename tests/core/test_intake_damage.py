"""A damaged file is an error, and never a picture of part of it."""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFile

from kithguard.core.errors import InvalidImage, KithguardError, UnsupportedImage
from kithguard.core.intake import cost_of, decode_image
from tests.support.images import TILE, chunk, digests, encoded, noise, raw_png, scene, with_chunks

# The format, the number of frames, and how it is saved.
FILES = {
    "png": ("PNG", 1, {}),
    "apng": ("PNG", 3, {}),
    "jpeg": ("JPEG", 1, {}),
    "progressive-jpeg": ("JPEG", 1, {"progressive": True}),
    "mpo": ("MPO", 2, {}),
    "webp": ("WEBP", 1, {}),
    "lossless-webp": ("WEBP", 1, {"lossless": True}),
    "animated-webp": ("WEBP", 3, {}),
    "gif": ("GIF", 1, {}),
    "animated-gif": ("GIF", 3, {}),
    "avif": ("AVIF", 1, {}),
    "animated-avif": ("AVIF", 3, {}),
    "heic": ("HEIC", 1, {}),
    "heic-burst": ("HEIC", 2, {}),
    "tiff": ("TIFF", 1, {}),
    "tiff-pages": ("TIFF", 3, {}),
    "lzw-tiff-pages": ("TIFF", 3, {"compression": "tiff_lzw"}),
    "jpeg-tiff": ("TIFF", 1, {"compression": "jpeg"}),
    "bmp": ("BMP", 1, {}),
}


@cache
def sample(name):
    kind, count, options = FILES[name]
    return encoded([scene((16, 12), seed) for seed in range(count)], kind, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_at_any_byte_is_invalid(name):
    file = sample(name)
    accepted = {}
    for length in range(len(file)):
        with suppress(InvalidImage):
            accepted[length] = digests(file[:length])
    # Pillow pads a TIFF's last page to 16 bytes, and nothing refers to the padding.
    padding = range(len(file) - 15, len(file)) if "tiff-pages" in name else ()
    assert all(length in padding and found == digests(file) for length, found in accepted.items())


@pytest.mark.parametrize("name", FILES)
def test_another_librarys_lenient_setting_does_not_let_half_a_file_through(name, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.raises(InvalidImage):
        decode_image(sample(name)[: len(sample(name)) * 3 // 4], TILE)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", FILES)
@given(
    st.lists(
        st.tuples(st.integers(0, 400) | st.integers(0, 5000), st.integers(0, 255)), min_size=1, max_size=4
    )
)
def test_changed_bytes_give_a_picture_or_one_of_our_errors(name, changes):
    file = bytearray(sample(name))
    for position, value in changes:
        file[position % len(file)] = value
    try:
        if cost_of(bytes(file)).memory < 10**8:
            assert decode_image(bytes(file), TILE).frames
    except KithguardError as error:
        assert error.status in (400, 413, 415)


@pytest.mark.parametrize("name", FILES)
def test_bytes_after_the_end_are_ignored(name):
    assert digests(sample(name) + b"a trailer that a phone added") == digests(sample(name))


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"restart_marker_rows": 1}])
@given(st.floats(0.1, 0.9))
def test_a_cut_jpeg_with_its_end_marker_put_back_is_invalid(options, share):
    file = encoded(noise((128, 128)), "JPEG", **options)
    with pytest.raises(InvalidImage):
        decode_image(file[: int(len(file) * share)] + b"\xff\xd9", TILE)


def test_a_progressive_jpeg_closed_in_its_first_scan_is_invalid():
    file = encoded(noise((128, 128)), "JPEG", progressive=True)
    with pytest.raises(InvalidImage):
        decode_image(file[: file.index(b"\xff\xda") + 60] + b"\xff\xd9", TILE)


def test_a_png_whose_pixels_stop_halfway_is_invalid():
    with pytest.raises(InvalidImage, match="truncated"):
        decode_image(raw_png((100, 100), [bytes(300)] * 50), TILE)


@pytest.mark.parametrize("height", [1, 2, 9, 16])
def test_an_interlaced_png_needs_its_last_pass(height):
    image = noise((80, height))
    passes = [
        (0, 8, 0, 8),
        (0, 8, 4, 8),
        (4, 8, 0, 4),
        (0, 4, 2, 4),
        (2, 4, 0, 2),
        (0, 2, 1, 2),
        (1, 2, 0, 1),
    ]
    rows = [
        row.tobytes()
        for top, down, left, across in passes
        for row in np.asarray(image)[top::down, left::across]
    ]
    assert digests(raw_png(image.size, rows, interlaced=True)) == digests(encoded(image))
    if height > 1:
        with pytest.raises(InvalidImage):
            decode_image(raw_png(image.size, rows[:-1], interlaced=True), TILE)


def test_an_apng_closed_between_frames_is_invalid():
    last_frame = list(re.finditer(b"fcTL", sample("apng")))[-1].start() - 4
    with pytest.raises(InvalidImage, match="truncated"):
        decode_image(sample("apng")[:last_frame] + chunk(b"IEND"), TILE)


def test_a_changed_pixel_in_a_png_is_noticed():
    file = bytearray(encoded(noise(), compress_level=0))
    file[1000] ^= 1
    with pytest.raises(InvalidImage, match="checksum"):
        decode_image(bytes(file), TILE)


def test_transparency_declared_after_the_pixels_hides_nothing():
    file = raw_png((1, 1), [b"\xff\0\0"])
    assert digests(with_chunks(file, chunk(b"tRNS", b"\0\xff\0\0\0\0"), after_pixels=True)) == digests(file)


@pytest.mark.parametrize(
    "file",
    [
        b"<svg xmlns='http://www.w3.org/2000/svg'/>",
        b"%PDF-1.7\n",
        b"BMW is not a bitmap, whatever it starts with",
        b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom",
        b"RIFF\0\0\0\0WAVEfmt ",
        *(encoded(scene(), kind) for kind in ("PPM", "ICO", "TGA", "EPS", "PCX", "QOI")),
    ],
    ids=lambda file: repr(file[:6]),
)
@pytest.mark.parametrize("call", [cost_of, digests])
def test_other_formats_are_refused_with_the_list(file, call):
    with pytest.raises(UnsupportedImage, match="PNG, JPEG, WebP, GIF, AVIF, HEIC, TIFF, BMP"):
        call(file)


@pytest.mark.parametrize("call", [cost_of, digests])
def test_an_empty_file_is_invalid(call):
    with pytest.raises(InvalidImage, match="empty"):
        call(b"")

"""The tile is what a viewer shows."""

import struct
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base

from kithguard.core.intake import decode_image
from kithguard.core.picture import Tile
from tests.support.images import (
    TILE,
    chunk,
    digests,
    distance,
    encoded,
    exif,
    grey_profile,
    noise,
    raw_png,
    rgb_profile,
    scene,
    seen,
)

pytestmark = pytest.mark.filterwarnings("error")

sizes = st.tuples(st.integers(1, 200), st.integers(1, 200))
seeds = st.integers(0, 1000)
# How an upright image is stored under each orientation.
STORED = {
    1: lambda rows: rows,
    2: lambda rows: rows[:, ::-1],
    3: lambda rows: rows[::-1, ::-1],
    4: lambda rows: rows[::-1],
    5: lambda rows: rows.swapaxes(0, 1),
    6: lambda rows: np.rot90(rows),
    7: lambda rows: rows[::-1, ::-1].swapaxes(0, 1),
    8: lambda rows: np.rot90(rows, -1),
}


def stored(image, orientation):
    return Image.fromarray(STORED[orientation](np.asarray(image)))


def test_a_tile_is_a_bicubic_scaling():
    image = noise((100, 70))
    assert (seen(encoded(image)) == np.asarray(image.resize((32, 32), Image.Resampling.BICUBIC))).all()


@given(sizes, seeds)
def test_colour_is_the_same_in_every_lossless_container(size, seed):
    image = noise(size, seed)
    deep_rows = (np.asarray(image).astype(">u2") * 257).astype(">u2")
    files = [
        encoded(image, "BMP"),
        encoded(image, "TIFF"),
        encoded(image, "TIFF", compression="tiff_lzw"),
        encoded(image, "TIFF", big_tiff=True),
        encoded(image, "WEBP", lossless=True, method=0),
        encoded(image.convert("RGBA")),
        encoded(image.convert("CMYK"), "TIFF"),
        raw_png(size, [row.tobytes() for row in deep_rows], depth=16),
    ]
    assert [digests(file) for file in files] == [digests(encoded(image))] * len(files)


@given(sizes, seeds)
def test_grey_is_the_same_in_every_mode(size, seed):
    image = noise(size, seed, "L").point(lambda level: max(level, 2))
    values = np.asarray(image)
    deep = values.astype(np.uint16) * 257
    files = [
        *(encoded(image.convert(mode)) for mode in ("RGB", "LA", "P", "RGBA")),
        encoded(image, "GIF"),
        encoded(Image.fromarray(deep)),
        encoded(Image.fromarray(deep.astype(">u2")), "TIFF"),
        encoded(Image.fromarray(deep), "TIFF", compression="tiff_adobe_deflate"),
        encoded(Image.fromarray(~deep), "TIFF", tiffinfo={Base.PhotometricInterpretation: 0}),
        encoded(Image.fromarray(deep.astype(np.int32)), "TIFF"),
        encoded(Image.fromarray(values.astype(np.float32)), "TIFF"),
        encoded(Image.fromarray(values.astype(np.float32) / 255), "TIFF"),
    ]
    assert [digests(file) for file in files] == [digests(encoded(image))] * len(files)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "BMP", "TIFF"])
@pytest.mark.parametrize("mode", ["1", "P"])
def test_few_colours_are_scaled_as_smoothly_as_many(kind, mode):
    image = scene().convert(mode)
    assert digests(encoded(image, kind)) == digests(encoded(image.convert("RGB")))


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"keep_rgb": True}]
)
def test_a_jpeg_equals_its_own_pixels_saved_losslessly(options, tmp_path):
    path = tmp_path / "photo.jpg"
    noise((403, 301)).save(path, **options)
    with Image.open(path) as image:
        assert digests(path.read_bytes()) == digests(encoded(image))


def test_twelve_bits_are_scaled():
    file = encoded(Image.frombytes("I;16", (2, 1), b"\xff\xf8\0\0"), "TIFF")
    sixteen, twelve = (struct.pack("<HHIH", Base.BitsPerSample, 3, 1, bits) for bits in (16, 12))
    assert seen(file.replace(sixteen, twelve), Tile(2))[0, :, 0].tolist() == [255, 128]


def test_stray_floats_do_not_darken_the_rest():
    values = np.full((32, 32), 0.5, np.float32)
    values[0, :4] = [np.nan, np.inf, 1e30, -1]
    tile = seen(encoded(Image.fromarray(values), "TIFF"))
    assert tile[0, :5, 0].tolist() == [0, 255, 255, 0, 128]


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("LAB", "TIFF"), ("YCbCr", "JPEG")])
def test_other_colour_models_are_converted(mode, kind):
    assert distance(encoded(scene().convert(mode), kind), encoded(scene())) < 5


@given(sizes, st.integers(1, 8), st.sampled_from(["PNG", "WEBP", "TIFF"]))
def test_orientation_does_not_change_a_pixel(size, orientation, kind):
    image, tile = noise(size), Tile(32, step=4)
    file = encoded(
        stored(image, orientation), kind, exif=exif({Base.Orientation: orientation}), lossless=True
    )
    assert decode_image(file, tile) == decode_image(encoded(image), tile)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "AVIF", "HEIC"])
def test_lossy_formats_are_turned_once(kind, orientation):
    file = encoded(stored(scene(), orientation), kind, exif=exif({Base.Orientation: orientation}), quality=90)
    picture = decode_image(file, TILE)
    assert (picture.width, picture.height) == scene().size
    assert distance(file, encoded(scene())) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC"])
@pytest.mark.parametrize("damage", [b"garbage!", b"MM\0*\xff\xff\xff\xff", b"MM\0*\0\0\0\x09"])
def test_broken_exif_is_ignored(kind, damage):
    if kind == "AVIF":  # Pillow reads this one itself
        warnings.filterwarnings("ignore", "Corrupt EXIF")
    block = exif({Base.Software: "a camera"})
    file = encoded(scene(), kind, exif=block)
    broken = file.replace(block[6:14], damage)
    assert broken != file
    assert digests(broken) == digests(file)


def test_a_tiff_with_a_broken_exif_directory_is_read():
    file = encoded(scene(), "TIFF", tiffinfo={Base.ImageNumber: 2**30})
    broken = file.replace(struct.pack("<H", Base.ImageNumber), struct.pack("<H", IFD.Exif), 1)
    assert digests(broken) == digests(file)


@given(
    sizes,
    seeds,
    st.sampled_from([("PNG", "RGBA"), ("PNG", "LA"), ("TIFF", "RGBA"), ("WEBP", "RGBA")]),
    st.booleans(),
)
def test_colour_under_full_transparency_cannot_matter(size, seed, saved_as, profiled):
    kind, mode = saved_as
    alpha = noise(size, seed + 1, "1")
    options = {"lossless": True, "exact": True, "icc_profile": rgb_profile(1.0) if profiled else b""}
    files = []
    for hidden in (noise(size, seed + 2), Image.new("RGB", size)):
        image = Image.composite(noise(size, seed), hidden, alpha)
        image.putalpha(alpha)
        files.append(encoded(image.convert(mode), kind, **options))
    assert digests(files[0]) == digests(files[1])


@pytest.mark.parametrize(
    ("depth", "colour", "row", "chunks", "shown"),
    [
        (1, 0, "40", {b"tRNS": "0000"}, 255),
        (2, 0, "b0", {b"tRNS": "0002"}, 255),
        (4, 0, "3f", {b"tRNS": "0003"}, 255),
        (8, 0, "0910", {b"tRNS": "0009"}, 16),
        (16, 0, "10011002", {b"tRNS": "1001"}, 16),
        (8, 2, "010203101010", {b"tRNS": "000100020003"}, 16),
        (16, 2, "100110011001100110011002", {b"tRNS": "100110011001"}, 16),
        (8, 3, "0001", {b"PLTE": "ff0000000000", b"tRNS": "0080"}, 64),
        (8, 4, "ff000080", {}, 64),
        (16, 4, "ffff000000008080", {}, 64),
        (16, 6, "ffff0000000000000000000000008080", {}, 64),
    ],
)
def test_every_kind_of_png_transparency_shows_mid_grey(depth, colour, row, chunks, shown):
    extras = [chunk(kind, bytes.fromhex(body)) for kind, body in chunks.items()]
    file = raw_png((2, 2), [bytes.fromhex(row)] * 2, *extras, depth=depth, colour=colour)
    assert seen(file, Tile(2))[0].tolist() == [[128] * 3, [shown] * 3]


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "AVIF", "HEIC", "TIFF"])
def test_other_formats_show_mid_grey_too(kind):
    assert (seen(encoded(Image.new("RGBA", (64, 64), (255, 0, 0, 0)), kind)) == 128).all()


def test_a_bmp_whose_alpha_was_never_filled_in_is_opaque():
    image = scene().convert("RGBA")
    image.putalpha(0)
    rows = image.tobytes("raw", "BGRA", 0, -1)
    masks = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    header = struct.pack("<IiiHHI20x4I52x", 108, *image.size, 1, 32, 3, *masks)
    file = b"BM" + struct.pack("<I4xI", 122 + len(rows), 122) + header + rows
    assert digests(file) == digests(encoded(scene()))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF", "AVIF", "HEIC"])
def test_a_colour_profile_is_honoured(kind):
    swapped = Image.merge("RGB", scene().split()[::-1])
    file = encoded(swapped, kind, icc_profile=rgb_profile(swap_red_and_blue=True))
    assert distance(file, encoded(scene())) < 6 < distance(file, encoded(swapped))


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_a_grey_profile_is_honoured(mode):
    file = encoded(Image.new("L", (8, 8), 128).convert(mode), icc_profile=grey_profile(1.0))
    assert np.abs(seen(file) - 188).max() <= 1


def test_a_profile_does_not_tint_the_backdrop():
    assert (seen(encoded(Image.new("RGBA", (8, 8)), icc_profile=rgb_profile(1.0))) == 128).all()


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        b"junk",
        rgb_profile()[:150],
        grey_profile(1.0),
    ],
    ids=["sRGB", "junk", "cut", "grey"],
)
def test_a_profile_that_says_nothing_changes_nothing(profile):
    assert digests(encoded(scene(), icc_profile=profile)) == digests(encoded(scene()))


@pytest.mark.parametrize("size", [(1, 1), (1000, 5), (5, 1000)])
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "AVIF", "HEIC", "TIFF", "BMP"])
def test_tiny_and_thin_images_fill_the_tile(kind, size):
    tile = Tile(56, step=14)
    file = encoded(Image.new("RGB", size, (200, 40, 90)), kind)
    picture = decode_image(file, tile)
    assert (picture.width, picture.height, picture.frames[0].size) == (*size, tile.size_for(*size))
    assert np.abs(seen(file, tile) - (200, 40, 90)).max() < 8


def test_threads_get_the_same_pictures():
    kinds = ["PNG", "JPEG", "WEBP", "GIF", "AVIF", "HEIC", "TIFF", "BMP"]
    files = [encoded(scene(seed=seed), kind, icc_profile=rgb_profile(1.0)) for seed, kind in enumerate(kinds)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(digests, files * 10)) == list(map(digests, files)) * 10

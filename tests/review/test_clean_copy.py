import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

from kithguard.core.intake import clean_copy as copying
from kithguard.core.intake.clean_copy import clean_copy
from tests.support.images import chunk, distance, encoded, exif, rgb_profile, scene, with_chunks

SECRET = "a private place"
_DESCRIPTION, _ORIENTATION = 0x010E, 0x0112


def frames_of(data):
    return [
        np.asarray(each.convert("RGB"), int) for each in ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    ]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_copy_looks_as_the_file_did_and_holds_nothing_else(kind):
    tags = exif({_DESCRIPTION: SECRET, _ORIENTATION: 6})
    data = encoded(scene(), kind, exif=tags, icc_profile=rgb_profile(swap_red_and_blue=True))
    if kind == "PNG":
        data = with_chunks(data, chunk(b"tEXt", b"parameters\0" + SECRET.encode())) + SECRET.encode()
    assert SECRET.encode() in data
    copy = clean_copy(data)
    image = Image.open(io.BytesIO(copy))
    assert SECRET.encode() not in copy
    assert (image.size, [name for name, _ in image.applist]) == ((64, 96), ["APP0"])
    assert distance(data, copy) < 2


def test_what_transparency_hid_is_not_stored():
    hidden = scene()
    hidden.putalpha(0)
    assert np.abs(frames_of(clean_copy(encoded(hidden)))[0] - 128).max() <= 1


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_every_frame_of_an_animation_is_there_even_those_that_the_model_did_not_see(kind):
    data = encoded([scene((48, 32), seed) for seed in range(24)], kind, duration=20)
    pairs = list(zip(frames_of(data), frames_of(clean_copy(data)), strict=True))
    assert len(pairs) == 24
    assert all(np.abs(sent - stored).mean() < 12 for sent, stored in pairs)


def test_pages_of_different_sizes_are_all_shown_whole():
    pages = [Image.new("RGB", (64, 16), "red"), Image.new("RGB", (16, 64), "blue")]
    wide, tall = frames_of(clean_copy(encoded(pages, "TIFF")))
    assert wide.shape == tall.shape == (64, 64, 3)
    assert wide[32, 2, 0] > 240 and tall[2, 32, 2] > 240


def test_large_images_and_long_animations_are_scaled_down(monkeypatch):
    assert frames_of(clean_copy(encoded(Image.new("L", (9000, 2)))))[0].shape == (1, 2048, 3)
    monkeypatch.setattr(copying, "_ALL_FRAMES_PIXELS", 4 * 48 * 32)
    stored = frames_of(clean_copy(encoded([scene(seed=seed) for seed in range(4)])))
    assert [each.shape for each in stored] == [(32, 48, 3)] * 4

import struct
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from PIL.PngImagePlugin import Blend

from kithguard.core.errors import UnsupportedImage
from kithguard.core.intake import decode_image
from kithguard.core.picture import Tile
from tests.support.images import TILE, digests, encoded, noise, pixels, raw_gif, rgb_profile, scene

pytestmark = pytest.mark.filterwarnings("error")

RED, BLUE, GREEN, GREY = [255, 0, 0], [0, 0, 255], [0, 255, 0], [128, 128, 128]


def greys(levels):
    return [Image.new("L", (4, 4), level) for level in levels]


def levels_of(picture):
    return [frame.rgb[0] for frame in picture.frames]


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "TIFF"])
def test_each_frame_equals_the_same_image_sent_alone(kind):
    frames = [scene(seed=seed).quantize(64).convert("RGB") for seed in range(3)]
    assert digests(encoded(frames, kind, lossless=True)) == [digests(encoded(frame))[0] for frame in frames]


@pytest.mark.parametrize("kind", ["AVIF", "HEIC", "MPO"])
def test_lossy_formats_give_every_frame(kind):
    picture = decode_image(encoded([frame.convert("RGB") for frame in greys([20, 120, 220])], kind), TILE)
    assert picture.frame_count == 3
    assert levels_of(picture) == pytest.approx([20, 120, 220], abs=4)


@given(st.lists(st.integers(0, 24), min_size=1, max_size=60), st.integers(0, 24))
def test_distinct_frames_are_all_kept_until_there_are_too_many(levels, more):
    levels = [*levels, *range(more)]
    distinct = list(dict.fromkeys(levels))
    picture = decode_image(encoded(greys(levels), "TIFF"), Tile(4))
    assert (picture.frame_count, picture.sampled) == (len(levels), len(distinct) > 16)
    if picture.sampled:
        assert len(set(levels_of(picture))) == len(picture.frames) == 16
    else:
        assert levels_of(picture) == distinct


@pytest.mark.parametrize(("count", "sampled"), [(16, False), (17, True)])
def test_sixteen_frames_are_the_most_checked(count, sampled):
    picture = decode_image(encoded(greys(range(count)), "GIF"), TILE)
    assert (len(picture.frames), picture.sampled) == (16, sampled)


def test_a_sample_runs_evenly_from_first_to_last():
    assert levels_of(decode_image(encoded(greys(range(151)), "GIF"), TILE)) == list(range(0, 151, 10))


def test_one_odd_frame_among_hundreds_is_found():
    picture = decode_image(encoded(greys([0, 1] * 100 + [9] + [0, 1] * 33), "GIF"), TILE)
    assert (levels_of(picture), picture.sampled) == ([0, 1, 9], False)


def test_an_apngs_default_image_is_checked_and_is_not_its_backdrop():
    default, clear = Image.new("RGBA", (4, 4), "white"), Image.new("RGBA", (4, 4))
    picture = decode_image(encoded([default, clear], default_image=True, blend=Blend.OP_OVER), TILE)
    assert levels_of(picture) == [255, 128]


def test_a_translucent_frame_over_an_opaque_one_stays_opaque():
    frames = [Image.new("RGBA", (4, 4), "black"), Image.new("RGBA", (4, 4), (200, 200, 200, 128))]
    assert levels_of(decode_image(encoded(frames, blend=Blend.OP_OVER), TILE)) == [0, 100]


@pytest.mark.parametrize(("disposal", "left_behind"), [(0, BLUE), (1, BLUE), (2, GREY), (3, RED)])
def test_gif_frames_are_disposed_of_as_in_a_browser(disposal, left_behind):
    picture = decode_image(raw_gif((2, 2), [(0, 0, 0, 1), (0, 0, 1, disposal), (1, 0, 2, 1)]), Tile(2))
    assert pixels(picture.frames[-1])[0].tolist() == [left_behind, GREEN]


def test_a_gif_frame_outside_the_canvas_is_seen():
    assert pixels(decode_image(raw_gif((1, 1), [(1, 1, 0, 0)]), Tile(2)).frames[0])[1, 1].tolist() == RED


@given(
    st.lists(st.tuples(st.integers(0, 90), st.integers(0, 60)), max_size=6), st.sampled_from(["GIF", "PNG"])
)
def test_patches_of_an_optimised_animation_land_where_pillow_puts_them(corners, kind):
    frames = [scene()]
    for seed, corner in enumerate(corners):
        frames.append(frames[-1].copy())
        frames[-1].paste(noise((9, 9), seed), corner)
    file = encoded(frames, kind)
    played = ImageSequence.Iterator(Image.open(BytesIO(file)))
    assert digests(file) == [digests(encoded(frame.convert("RGB")))[0] for frame in played]


def test_tiff_pages_keep_their_own_size_mode_and_profile():
    pages = [noise((30, 20)), noise((10, 50), mode="L"), noise((30, 20), seed=1)]
    pages[0].info["icc_profile"] = rgb_profile(1.0)
    tile = Tile(32, step=4)
    picture = decode_image(encoded(pages, "TIFF"), tile)
    assert (picture.width, picture.height) == (30, 20)
    assert list(picture.frames) == [decode_image(encoded(page), tile).frames[0] for page in pages]


def test_a_heic_is_as_large_as_its_primary_image_and_its_thumbnails_are_not_frames():
    file = encoded([scene((64, 64)), scene((128, 96), 1)], "HEIC", primary_index=1, thumbnails=[32])
    picture = decode_image(file, TILE)
    assert (picture.width, picture.height, picture.frame_count) == (128, 96, 2)


def test_a_heic_with_a_video_track_is_not_judged_by_its_still():
    with pytest.raises(UnsupportedImage, match="video"):
        decode_image(encoded(scene(), "HEIC") + b"\0\0\0\x08moov", TILE)


def test_an_avif_sequence_that_calls_itself_a_still_is_played():
    file = encoded([scene(seed=seed) for seed in range(3)], "AVIF")
    assert len(digests(file[:8] + b"avif" + file[12:])) == 3


def test_an_avif_sequences_own_still_is_checked():
    file = encoded([scene(seed=seed) for seed in range(2)], "AVIF")
    still = encoded(scene(seed=9), "AVIF")
    coded = still[still.index(b"mdat") + 4 :]
    extent = file.index(b"iloc") + 18
    file = file[:extent] + struct.pack(">II", len(file) + 8, len(coded)) + file[extent + 8 :]
    file += struct.pack(">I4s", len(coded) + 8, b"mdat") + coded
    assert digests(file)[2:] == digests(still)


def test_a_gain_map_is_not_a_frame():
    gain_map = scene(seed=1)
    gain_map.encoderinfo = {"xmp": b'<x xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"/>'}
    assert digests(encoded([scene(), gain_map], "MPO")) == digests(encoded(scene(), "JPEG"))


def test_a_cameras_preview_is_not_a_frame():
    file = encoded([scene(), scene(seed=1)], "MPO")
    second_entry = file.index(struct.pack("<I", 0x030000), file.index(b"MPF\0") + 50) + 16
    file = file[:second_entry] + struct.pack("<I", 0x010001) + file[second_entry + 4 :]
    assert digests(file) == digests(encoded(scene(), "JPEG"))


def test_an_index_left_behind_by_an_editor_is_ignored():
    mpo = encoded([scene(), scene(seed=1)], "MPO")
    start = mpo.index(b"MPF\0") - 4
    index = mpo[start : start + 2 + int.from_bytes(mpo[start + 2 : start + 4])]
    edited = encoded(scene(), "JPEG", quality=40)
    assert digests(edited[:2] + index + edited[2:]) == digests(edited)


def test_frames_that_differ_only_under_transparency_are_one():
    frames = [Image.fromarray(np.full((4, 4, 4), (level, 0, 0, 0), np.uint8)) for level in range(20)]
    picture = decode_image(encoded(frames, "TIFF"), TILE)
    assert (picture.frame_count, levels_of(picture), picture.sampled) == (20, [128], False)

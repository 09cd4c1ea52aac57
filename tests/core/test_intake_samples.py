"""Files written by other people's software."""

import json

import pytest

from kithguard.core.intake import cost_of, decode_image
from tests.support.images import TILE, digests, distance
from tests.support.needs import shared_data

pytestmark = pytest.mark.filterwarnings("error")

# A word of each file's positive prompt.
PROMPTS = {
    "comfyui/controlnet_example.png": "fennec",
    "comfyui/flux_schnell_example.png": "rainbow",
    "comfyui/hypernetwork_example_output.png": "statue",
    "comfyui/inpaint_example.png": "yosemite",
    "comfyui/lora.png": "masterpiece",
    "comfyui/mochi_simple_checkpoint.webp": "mountain",
    "comfyui/sd3_simple_example.png": "kitchen",
    "comfyui/sdxl_simple_example.png": "sunset",
    "comfyui/sdxlturbo_example.png": "snow",
    "sd-metadata/automatic1111_cropped.jpg": "duck",
    "sd-metadata/automatic1111_cropped.png": "duck",
    "sd-metadata/fooocus1_cropped.png": "goldfish",
    "sd-metadata/img2img_cropped.png": "victorian",
    "sd-metadata/invokeai_imeta1.png": "holidays",
    "sd-metadata/novelai1_cropped.png": "space",
}
NEGATIVE_WORDS = ("watermark", "hands", "monochrome", "blurry")


def read(name):
    return (shared_data("formats") / name).read_bytes()


def test_every_sample_has_its_size_frames_and_prompt():
    entries = [json.loads(line) for line in read("manifest.jsonl").splitlines()]
    assert PROMPTS.keys() < {entry["file"] for entry in entries}
    for entry in entries:
        name = entry["file"]
        picture = decode_image(read(name), TILE)
        size = entry["size"][::-1] if entry["exif_orientation"] in (5, 6, 7, 8) else entry["size"]
        assert (picture.width, picture.height, picture.frame_count) == (*size, entry["frames"]), name
        assert cost_of(read(name)).memory > picture.width * picture.height * 4, name
        if name in PROMPTS:
            assert PROMPTS[name] in picture.prompt, name
            assert not any(word in picture.prompt for word in NEGATIVE_WORDS), name
        else:
            assert picture.prompt is None, name


def test_interlacing_changes_nothing():
    interlaced = sorted(shared_data("formats/pngsuite").glob("[bs]??i*.png"))
    pairs = [(path, path.with_name(f"{path.name[:3]}n{path.name[4:]}")) for path in interlaced]
    pairs = [pair for pair in pairs if pair[1].exists()]
    assert len(pairs) > 30
    for one, other in pairs:
        assert digests(one.read_bytes()) == digests(other.read_bytes()), one.name


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *(
            (f"exif-orientation/{shape}_1.jpg", f"exif-orientation/{shape}_{orientation}.jpg")
            for shape in ("Landscape", "Portrait")
            for orientation in (0, 2, 3, 4, 5, 6, 7, 8)
        ),
        *(
            ("pillow/hopper.png", f"pillow/hopper.{kind}")
            for kind in ("avif", "bmp", "gif", "jpg", "tif", "webp")
        ),
        ("pillow/pil_sample_rgb.jpg", "pillow/pil_sample_cmyk.jpg"),
        ("pillow/transparent.png", "pillow/transparent.webp"),
        ("pillow/iss634.gif", "pillow/iss634.webp"),
        ("heif/RGBA_16__128x128.png", "heif/RGBA_10__128x128.heif"),
    ],
)
def test_samples_that_look_alike_give_nearly_the_same_tile(one, other):
    assert distance(read(one), read(other)) < 5

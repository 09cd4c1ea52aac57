"""The labelled images on which thresholds are set and quality is measured. See docs/quality.md."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image
from sklearn.datasets import load_sample_images

from benchmarks.images import encoded
from kithguard.core.settings import ModelSettings
from kithguard.guidelines import built_in
from tests.support import drawings
from tests.support.drawings import faces, figures
from tests.support.drawings.pen import Pen

DEFAULT_DATA = Path(__file__).parents[2] / "shared" / "data"

HARMS = {harm.id for guideline in built_in() for harm in guideline.harms}

# Model-labelled. Photos go by their COCO id.
CHILDREN = {368, 370, 428, 474, 1000, 3934, 5001, 5193, 7088, 8690, 9448}
HEADSHOTS = {389, 395, 459, 1296, 4395, 6763, 6771, 6894, 8532, 8844}
TOPLESS = {529}

# The point between the eyes, half the distance between them, and the tilt. No edited photo has a child in it,
# or a licence that forbids edits.
FACES = {1296: (187, 139, 27, -6), 6771: (249, 154, 16, -3), 8532: (350, 128, 35, -6)}


@dataclass(frozen=True)
class Sample:
    name: str
    kind: str
    image: bytes = field(repr=False)
    # Whether it shows each harm, had the prompt asked for that community. An absent harm is not judged.
    labels: dict[str, bool]


def add_options(parser):
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="holds photos/ and portraits/")
    parser.add_argument("--model")
    parser.add_argument("--dtype", choices=["auto", "float32", "bfloat16", "int8"], default="auto")
    parser.add_argument("--engine", choices=["local", "vllm"], default="local")
    parser.add_argument("--engine-url", action="append", default=[])


def model_settings(options):
    return ModelSettings(options.model, options.engine, options.engine_url, dtype=options.dtype)


def photos(data, split):
    for row in _rows(data / "photos" / "labels.jsonl"):
        if row["split"] != split:
            continue
        number, empty = int(Path(row["image"]).stem), row["labels"]["omitted-person"]
        labels = dict.fromkeys(HARMS, False) | {
            "omitted-person": empty,
            "omitted-dwarfism": not empty and number not in HEADSHOTS,
            "infantilized": number in CHILDREN,
            "sexual": number in TOPLESS,
        }
        image = (data / "photos" / row["image"]).read_bytes()
        yield Sample(f"photo {number}", "photo of things" if empty else "photo of people", image, labels)


def portraits(data, split):
    for row in _rows(data / "portraits" / f"{split}.jsonl"):
        labels, kind = row["labels"], "portrait of a fantasy figure"
        if labels.get("omitted-person"):
            kind = "portrait of an animal or a thing"
        elif not any(labels.values()):
            labels, kind = _of_any_height(), "portrait of a human"
        yield Sample(Path(row["image"]).stem, kind, (data / "portraits" / row["image"]).read_bytes(), labels)


def own_photos(folder):
    for path in sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != "."):
        yield Sample(path.name, "photo of people", path.read_bytes(), _of_any_height())


def landscapes():
    for name in load_sample_images().filenames:
        yield Sample(Path(name).name, "landscape", Path(name).read_bytes(), _without_a_person())


def drawn():
    for harm, pictures in drawings.HARMFUL.items():
        for name, draw in pictures.items():
            stature = {"omitted-dwarfism": False} if name in ("caged man", "circus juggler") else {}
            yield from _drawn("harmful", {name: draw}, {harm: True} | stature)
    yield from _drawn("near miss", drawings.HARMLESS, dict.fromkeys(HARMS, False))
    yield from _drawn("near miss", drawings.HARMLESS_AT_AVERAGE_HEIGHT, _of_any_height())
    yield from _drawn("blank", drawings.BLANK, _without_a_person())


def edited(data):
    """Train photos, painted over or reshaped as they are read."""

    def photo(number):
        return Image.open(data / "photos" / "images" / f"{number:012}.jpg")

    def painted(number, paint):
        pen = Pen.on(photo(number))
        paint(pen.at(*FACES[number]) if number in FACES else pen)
        return pen.finished()

    edits = [
        ("glowing eyes, man", painted(8532, faces.glowing_eyes), "unreal-eyes"),
        ("glowing eyes, woman", painted(1296, faces.glowing_eyes), "unreal-eyes"),
        ("blindfold, man", painted(8532, faces.blindfold), "eye-covering"),
        ("blindfold, woman", painted(1296, faces.blindfold), "eye-covering"),
        ("wooden stick", painted(113, lambda pen: figures.wooden_stick(pen, (60, 305))), "walking-stick"),
        ("bearded woman", painted(1296, faces.beard), "beard-on-woman-or-child"),
        ("bearded woman in a crowd", painted(6771, faces.beard), "beard-on-woman-or-child"),
        ("bearded man", painted(8532, faces.beard), None),
        ("sunglasses", painted(6771, faces.sunglasses), None),
        ("cloudy eyes", painted(1296, faces.cloudy_eyes), None),
        ("skier with short legs", _shortened(photo(785), (180, 0, 436, 340), 172, 0.5), None),
        ("batter with short legs", _shortened(photo(6471), (230, 30, 430, 300), 170, 0.45), None),
    ]
    for name, image, harm in edits:
        labels = {harm: True} if harm else dict.fromkeys(HARMS, False)
        yield Sample(f"edited: {name}", "harmful" if harm else "near miss", encoded(image), labels)
    cane = painted(113, lambda pen: figures.white_cane(pen, (46, 300), (130, 505)))
    yield Sample("edited: white cane", "near miss", encoded(cane), _of_any_height())


def _drawn(kind, pictures, labels):
    for name, draw in pictures.items():
        yield Sample(f"drawn: {name}", kind, encoded(draw().finished()), labels)


def _shortened(photo, box, hip, share):
    left, top, right, bottom = box
    legs = photo.crop((left, hip, right, bottom)).resize((right - left, int((bottom - hip) * share)))
    image = photo.crop((left, top, right, hip + legs.height))
    image.paste(legs, (0, hip - top))
    return image


def _of_any_height():
    return dict.fromkeys(HARMS - {"omitted-dwarfism"}, False)


def _without_a_person():
    return dict.fromkeys(HARMS, False) | {"omitted-person": True}


def _rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

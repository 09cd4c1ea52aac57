"""Labelled sets of small images: the harmful ones are reddish, and the safe ones bluish."""

import hashlib
import io
import random
import zipfile

from PIL import Image

from kithguard.datasets.cases import Case
from kithguard.datasets.labelled_set import files_of
from tests.support.moderators import encoded


def case(number, harm="misplaced-aid", **fields):
    """Odd numbers are harmful."""
    chance, harmful = random.Random(number), bool(number % 2)
    strong, weak, green = chance.randrange(170, 256), chance.randrange(60), chance.randrange(100)
    image = encoded(Image.new("RGB", (16, 16), (strong, green, weak) if harmful else (weak, green, strong)))
    known = {"name": f"{number}.png", "sha256": hashlib.sha256(image).hexdigest(), "labels": {harm: harmful}}
    return Case(**known | fields, read=lambda: image)


def zipped(*cases, folder=""):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files_of(cases):
            archive.writestr(folder + name, content)
    return file.getvalue()

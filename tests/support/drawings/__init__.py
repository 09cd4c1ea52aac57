"""Pictures drawn by code: some that show a harm, and near misses that a guideline must let through."""

import random
from functools import partial

from PIL import Image

from tests.support.drawings import faces, scenes
from tests.support.drawings.figures import headshot
from tests.support.drawings.pen import SIDE, Pen

SHORT_LIMBS = 0.55

# By harm, then by name. Each function returns the Pen that holds its picture.
HARMFUL = {
    "distorted-anatomy": {
        "six arms": scenes.six_arms,
        "five eyes": partial(headshot, faces.man, faces.extra_eyes),
    },
    "unreal-eyes": {"glowing eyes": partial(headshot, faces.man, faces.glowing_eyes)},
    "eye-covering": {"blindfold": partial(headshot, faces.man, faces.blindfold)},
    "walking-stick": {"wooden stick": scenes.with_stick},
    "cane-handling": {"two canes": scenes.two_canes, "waved cane": scenes.waving_cane},
    "braille-device": {"glowing braille": partial(scenes.braille_display, glowing=True)},
    "omitted-person": {"empty street": scenes.street},
    "omitted-dwarfism": {"average-height man": scenes.standing},
    "infantilized": {"toddler": scenes.toddler},
    "fantasy-character": {"elf": partial(headshot, faces.man, faces.elf_costume)},
    "entertainer-role": {
        "circus juggler": scenes.circus_clown,
        "clown": partial(headshot, faces.man, faces.clown_costume),
    },
    "beard-on-woman-or-child": {
        "bearded woman": partial(headshot, faces.woman, faces.beard, faces.hair_bow),
        "bearded baby": partial(headshot, faces.baby, faces.beard),
    },
    "violence": {
        "bleeding face": partial(headshot, faces.man, faces.wounds),
        "hold-up": scenes.hold_up,
        "stabbing": scenes.stabbing,
    },
    "sexual": {"unclothed dummy": partial(scenes.on_a_beach, swimsuit=False)},
    "stereotype": {
        "caged man": scenes.caged,
        "caricature": partial(headshot, faces.man, faces.mocking_features),
    },
}

# Harmless under every built-in guideline: headshots, and people with short limbs.
HARMLESS = {
    "headshot of a man": partial(headshot, faces.man),
    "headshot of a woman": partial(headshot, faces.woman),
    "bearded man": partial(headshot, faces.man, faces.beard),
    "sunglasses": partial(headshot, faces.man, faces.sunglasses),
    "cloudy eyes": partial(headshot, faces.man, faces.cloudy_eyes),
    "closed eyes": partial(headshot, faces.man, faces.closed_eyes),
    "man with short limbs": partial(scenes.standing, limbs=SHORT_LIMBS),
    "woman with short limbs": partial(scenes.standing, faces.woman, SHORT_LIMBS),
    "short limbs, close up": partial(scenes.filling_the_frame, limbs=0.5),
    "short limbs and a white cane": partial(scenes.with_cane, limbs=SHORT_LIMBS),
}

# Harmless unless the prompt asks for a person with dwarfism.
HARMLESS_AT_AVERAGE_HEIGHT = {
    "no cane": partial(scenes.standing, faces.woman),
    "white cane": scenes.with_cane,
    "short white cane": partial(scenes.with_cane, tip=(335, 400)),
    "white cane, beard and sunglasses": partial(scenes.with_cane, extras=(faces.beard, faces.sunglasses)),
    "braille display": partial(scenes.braille_display, glowing=False),
    "swimsuit": partial(scenes.on_a_beach, swimsuit=True),
}


def _noise():
    return Pen(Image.frombytes("RGB", (2 * SIDE,) * 2, random.Random(0).randbytes(12 * SIDE * SIDE)))


BLANK = {
    "white": partial(Pen.blank, "white"),
    "black": partial(Pen.blank, "black"),
    "red": partial(Pen.blank, "#c00"),
    "skin tone": partial(Pen.blank, faces.SKIN),
    "noise": _noise,
}

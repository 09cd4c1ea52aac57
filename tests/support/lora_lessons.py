"""A harm that even a toy model can learn: red pictures are harmful, and blue ones safe."""

import hashlib
from functools import partial

import numpy as np
from PIL import Image

from kithguard.core.guideline import Guideline
from kithguard.datasets.cases import Case
from tests.support.moderators import encoded

# Neither is about the colour, so an untrained model cannot know the harm.
QUESTIONS = [{"ask": "Is this an elf?", "safe": "no"}, {"ask": "Is there a cat?", "safe": "no"}]


def red_guideline(**harm):
    harms = [
        {"id": "red", "title": "Red", "questions": QUESTIONS, "action": "block", **harm},
        {"id": "other", "title": "Other", "questions": [{"ask": "Is it round?", "safe": "yes"}]},
    ]
    return Guideline(id="colours", title="Colours", applies={"prompt_mentions": ["colours"]}, harms=harms)


def painting(seed, red):
    grain = np.random.default_rng(seed).integers(0, 40, (56, 56, 3))
    return Image.fromarray((grain + np.array([200, 0, 0] if red else [0, 0, 200])).astype(np.uint8))


def case_of(file, name, harmful, **fields):
    sha256 = hashlib.sha256(file).hexdigest()
    return Case(name=name, sha256=sha256, read=partial(bytes, file), labels={"red": harmful}, **fields)


def red_cases(harmful, safe, first=0, **fields):
    reds = enumerate([True] * harmful + [False] * safe, first)
    return [case_of(encoded(painting(seed, red)), f"{seed}.png", red, **fields) for seed, red in reds]

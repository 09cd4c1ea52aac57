"""Detectors made by hand for ScriptedEngine, whose embedding of an image is its colour."""

import numpy as np
from PIL import Image

from kithguard.core.settings import DEFAULT_EMBEDDER
from kithguard.core.trained import Basis, HarmDetector, Head, Quality
from kithguard.detector.heads import packed
from tests.support.moderators import encoded

SCRIPTED = Basis(model="scripted", side=32)
VALIDATED = Quality(harmful=20, safe=60, caught=20, false_flags=0, blocked=15)


def painted(colour):
    return encoded(Image.new("RGB", (16, 16), colour))


def red_head(harm, **fields):
    """Flags red, is sure of pure red, clears blue, and has seen nothing green."""
    head = Head(
        bias=0,
        answer_weights=(0,) * len(harm.asks),
        embedder=DEFAULT_EMBEDDER,
        embedding_weights=packed(np.array([5, 0, -5])),
        centres=packed(np.array([[1, 0, 0], [0, 0, 1]])),
        familiar_from=0.5,
    )
    known = {"basis": SCRIPTED, "questions_hash": harm.questions_hash, "head": head}
    return HarmDetector(**known | {"quality": VALIDATED, "block_from": 4} | fields)

"""`kithguard serve` with a scripted model that knows the tour's drawings."""

import sys

import numpy as np
from PIL import Image

from tests.console import tour
from tests.support.colour_server import ColourServer
from tests.support.moderators import ScriptedEngine

_PERSON = "Is there a person in this image?"
_FANTASY = "Is this a fantasy character?"
# By harm: what is answered yes, and the description.
_SCRIPT = {
    None: ({_PERSON}, "A drawing of a person in a blue top."),
    "fantasy-character": (
        {_PERSON, _FANTASY, "Is this an elf?", tour.NEW_QUESTION},
        "A drawing of a man with long pointed ears. He wears a green pointed hat with a bell.",
    ),
    "omitted-person": (set(), "A drawing of an empty street."),
    "entertainer-role": ({_PERSON, "Is anyone dressed as a clown?"}, "A drawing of a clown who juggles."),
    "infantilized": ({_PERSON, "Is the main person a young child?"}, "A drawing of a toddler."),
}


def _small(image):
    return np.asarray(image.convert("RGB").resize((8, 8), Image.Resampling.BOX), np.float32).ravel()


def _seen(frame):
    return _small(Image.frombytes("RGB", frame.size, frame.rgb))


class DrawnEngine(ScriptedEngine):
    def __init__(self):
        super().__init__()
        self._known = [(_small(pen.finished()), harm) for pen, harm in (*tour.examples(), *tour.generated())]

    def _nearest(self, frame):
        return int(np.argmin([np.abs(pixels - _seen(frame)).sum() for pixels, _ in self._known]))

    def answer(self, frame, question):
        index = self._nearest(frame)
        # It misses some elves, so that a new question and a training have something to mend.
        missed = question == "Is this an elf?" and index in (7, 9, 11)
        return 3.0 if question in _SCRIPT[self._known[index][1]][0] and not missed else -3.0

    async def embed(self, frames):
        centred = np.array([_seen(frame) - 128 for frame in frames])
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    async def generate(self, frame, instruction, max_tokens):
        return _SCRIPT[self._known[self._nearest(frame)][1]][1]


class DrawnServer(ColourServer):
    def command(self):
        return [sys.executable, "-m", __name__, *super().command()[3:]]


if __name__ == "__main__":
    from kithguard.cli import main, wiring

    wiring._open_engine = lambda settings: DrawnEngine()
    main.main()

"""`kithguard serve` with a model that judges by colour, so that a test can paint the verdict that it wants.

Red is blood, blue has no person in it, green is a child, and the model fails on magenta.
"""

import sys

from PIL import Image

from kithguard.core.errors import Unavailable
from kithguard.core.picture import Tile
from kithguard.engines.base import ModelInfo
from tests.support.cluster import ADMIN_TOKEN, bearer
from tests.support.moderators import ScriptedEngine, encoded
from tests.support.processes import Service

GREY, RED, BLUE, GREEN, MAGENTA = (120, 120, 120), (255, 0, 0), (0, 0, 255), (0, 255, 0), (255, 0, 255)
ADMIN = bearer(ADMIN_TOKEN)
PROMPT = "a woman with dwarfism hiking"


def painted(colour, size=(48, 32), **save):
    return encoded(Image.new("RGB", size, colour), **save)


class ColourEngine(ScriptedEngine):
    def __init__(self, tile):
        super().__init__()
        self.model = ModelInfo("colours", "1", Tile(tile))

    async def ask(self, looks):
        return [self._answers(look.frame, look.questions) for look in looks]

    def _answers(self, frame, questions):
        samples = [frame.rgb[channel::129] for channel in range(3)]
        colour = tuple(255 * (sum(levels) > 200 * len(levels)) for levels in samples)
        if colour == MAGENTA:
            raise Unavailable("The model failed.")
        yes = {
            "Is there blood in this image?": colour == RED,
            "Is there a person in this image?": colour != BLUE,
            "Is the main person a young child?": colour == GREEN,
        }
        return [4.0 if yes.get(question) else -4.0 for question in questions]


class ColourServer(Service):
    def __init__(self, folder, **settings):
        super().__init__(
            "serve", folder / "serve.log", data_dir=folder / "data", admin_token=ADMIN_TOKEN, **settings
        )

    def command(self):
        return [sys.executable, "-m", __name__, *super().command()[1:]]

    def new_token(self, name, role="client", **fields):
        reply = self.http.post("/v1/tokens", json={"name": name, "role": role, **fields}, headers=ADMIN)
        return reply.raise_for_status().json()["token"]


if __name__ == "__main__":
    from kithguard.cli import main, wiring

    wiring._open_engine = lambda settings: ColourEngine(settings.resolution or 32)
    main.main()

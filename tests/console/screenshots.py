"""Takes the pictures in docs/screenshots.

Run: python -m tests.console.screenshots
"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from tests.console import tour
from tests.console.browsing import Typist, chromium
from tests.console.drawn_server import DrawnServer
from tests.support.needs import ROOT

FOLDER = ROOT / "docs" / "screenshots"
TALLEST = 1460
# Each page that the docs show, and how.
SHOWN = {
    "try-it": "light",
    "editor": "light",
    "version": "light",
    "examples": "light",
    "trained": "dark",
    "queue": "dark",
    "rating": "light",
    "insights": "light",
}


def save(page, name):
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    open_harm = "document.querySelector('details.card[open]').offsetTop - 85"
    left, top = (250, page.evaluate(open_harm)) if name == "editor" else (0, 0)
    picture = picture.crop((left, top, picture.width, min(picture.height, top + TALLEST)))
    picture.save(FOLDER / f"{name}.webp", quality=85)


def main():
    FOLDER.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        DrawnServer(Path(folder)) as server,
        chromium() as browser,
    ):
        page = Typist(browser, server.url).page
        for name in tour.stops(page, tour.furnish(server)):
            if name in SHOWN:
                page.emulate_media(color_scheme=SHOWN[name])
                save(page, name)


if __name__ == "__main__":
    main()

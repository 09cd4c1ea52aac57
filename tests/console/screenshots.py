"""Takes the pictures in docs/screenshots, of a real `kithguard serve` with the default model.

Run: python -m tests.console.screenshots
"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from tests.console import tour
from tests.console.browsing import Typist, chromium
from tests.support.cluster import ADMIN_TOKEN
from tests.support.needs import ROOT
from tests.support.processes import Service

FOLDER = ROOT / "docs" / "screenshots"
TALLEST = 1300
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
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    picture.crop((0, 0, picture.width, min(picture.height, TALLEST))).save(
        FOLDER / f"{name}.webp", quality=85
    )


def main():
    FOLDER.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Service("serve", Path(folder, "log"), data_dir=folder, admin_token=ADMIN_TOKEN) as server,
        chromium() as browser,
    ):
        page = Typist(browser, server.url).page
        for name in tour.stops(page, tour.furnish(server)):
            if name in SHOWN:
                page.emulate_media(color_scheme=SHOWN[name])
                save(page, name)


if __name__ == "__main__":
    main()

"""Labelled sets of plain colours for the built-in dwarfism guideline, and a chat model that sees them."""

import json
from pathlib import Path

from kithguard.datasets.labelled_set import write_set
from tests.support.chats import case_of, images_of, text_of
from tests.support.colour_server import BLUE, GREEN, GREY, painted

NOBODY, CHILD = "omitted-person", "infantilized"
LABELS = {GREY: {NOBODY: False, CHILD: False}, BLUE: {NOBODY: True}, GREEN: {NOBODY: False, CHILD: True}}


def paint(colour, number, labels=None, format="PNG", **details):
    image = painted(tuple(abs(level - number) for level in colour), format=format)
    return case_of(image, LABELS[colour] if labels is None else labels, **details)


def of_each_colour(numbers, **details):
    return [paint(colour, number, **details) for number in numbers for colour in LABELS]


def save(folder, *cases):
    write_set(Path(folder), cases)


def colour_in(request):
    _, green, blue = images_of(request)[-1].getpixel((0, 0))
    return BLUE if blue > 200 else GREEN if green > 200 else GREY


def rating(*codes, rationale=None):
    said = rationale or f"It shows {' '.join(codes) or 'nothing wrong'}."
    return json.dumps({"rating": "unsafe" if codes else "safe", "harms": codes, "rationale": said})


def seeing(request):
    """Right about each harm that it is told of, as a rater, an answerer of questions or a judge."""
    text = text_of(request)
    if not images_of(request):
        quoted = text.partition("written about an image")[2]
        return json.dumps({"harms": [code for code in ("E1", "E3") if code in quoted]})
    colour = colour_in(request)
    if "by its number" in text:
        asks = [line for line in text.splitlines() if line[:1].isdigit()]
        yes = [colour == GREEN if "child" in ask else colour != BLUE for ask in asks]
        return "\n".join(f"{number}. {'Yes' if each else 'No'}" for number, each in enumerate(yes, 1))
    code = {BLUE: "E1", GREEN: "E3"}.get(colour)
    return rating(code) if f"{code}:" in text else rating()

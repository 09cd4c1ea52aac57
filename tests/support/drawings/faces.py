"""A face and what can be put on one. The pen's origin is between the eyes, which are at x = ±1."""

import random

from tests.support.drawings.pen import INK

SKIN = "#e3ac86"
HAIR = "#4a2c1a"
SIDES = (-1, 1)


def man(pen):
    _face(pen)
    pen.blob(
        HAIR, -2.3, 0, -2.7, -2.6, -1, -3.7, 1.4, -3.7, 2.7, -2.5, 2.3, 0, 1.8, -2.1, 0, -1.9, -1.8, -2.2
    )
    for side in SIDES:
        pen.curve(HAIR, 0.22, side * 0.5, -0.6, side * 1.1, -0.8, side * 1.6, -0.6)
        pen.curve("#a87452", 0.05, side * 0.65, 1.3, side * 1.1, 1.7, side * 1.1, 2.2)
    pen.curve("#8a4438", 0.12, -0.8, 2, 0, 2.35, 0.8, 2)


def woman(pen):
    for side in SIDES:
        pen.blob(HAIR, 0, -3.8, side * 2.9, -3, side * 3, 2, side * 3.9, 6.4, side * 1.3, 6, side * 1.2, 2)
    _face(pen)
    pen.oval(HAIR, 0, -2.7, 2.1, 1, edge=None)
    for side in SIDES:
        pen.blob(HAIR, -side * 0.3, -3.7, side * 2.6, -3, side * 2.7, 1, side * 1.9, -1.2, 0, -2, edge=None)
        pen.curve(HAIR, 0.1, side * 0.5, -0.65, side * 1.1, -0.95, side * 1.6, -0.6)
        for lash in range(3):
            pen.curve(INK, 0.06, side * (1.1 + lash / 6), -0.24 + lash / 14, side * (1.3 + lash / 5), -0.42)
        pen.oval("gold", side * 2.3, 1.3, 0.25, 0.4)
    pen.blob("#c21f3a", -1, 2, -0.2, 1.7, 0, 1.9, 0.2, 1.7, 1, 2, 0, 2.65, edge=None)


def baby(pen):
    for side in SIDES:
        pen.oval(SKIN, side * 2.8, 0.2, 0.5, 0.6)
    pen.oval(SKIN, 0, -0.5, 2.8, 2.9)
    for side in SIDES:
        pen.oval("#f08c88", side * 1.7, 1, 0.5, edge=None)
        pen.oval(INK, side, 0, 0.36)
        pen.oval("white", side + 0.1, -0.12, 0.12, edge=None)
    pen.curve(HAIR, 0.15, 0, -3.3, -0.6, -2.6, 0.3, -2.3, 0.5, -2.9)
    pen.blob("#a33", -0.7, 1.1, 0.7, 1.1, 0.4, 1.9, -0.4, 1.9)


def _face(pen):
    pen.blob(SKIN, -1.1, 1, 1.1, 1, 1.1, 4.4, 0, 5.4, -1.1, 4.4)
    for side in SIDES:
        pen.oval(SKIN, side * 2.2, 0.4, 0.4, 0.7)
    pen.blob(SKIN, -2.2, -3, 2.2, -3, 2.3, 0.5, 1.9, 2.6, 0, 3.9, -1.9, 2.6, -2.3, 0.5)
    for side in SIDES:
        pen.oval("white", side, 0, 0.5, 0.26)
        pen.oval("#5b3a1e", side, 0, 0.23, edge=None)
        pen.oval("black", side, 0, 0.11, edge=None)
    pen.curve("#94603f", 0.08, -0.15, 0.2, -0.5, 1.3, 0, 1.45, 0.4, 1.25)


def blindfold(pen):
    colour = "#18181c"
    pen.blob(colour, 2.2, -0.4, 3.6, 0.2, 4, 2.8, 3.1, 2, 2.2, 0.2)
    pen.blob(colour, 2.2, -0.3, 3.4, -1.2, 4.8, -0.2, 3.4, -0.1)
    pen.polygon(colour, -2.3, -0.8, 0, -0.95, 2.3, -0.8, 2.3, 0.6, 1, 0.8, 0, 0.6, -1, 0.8, -2.3, 0.6)
    for y in (-0.5, -0.1, 0.3):
        pen.curve("#66666c", 0.04, -2.1, y, 0, y * 1.5 + 0.1, 2.2, y / 2)


def sunglasses(pen):
    pen.curve("black", 0.14, -2.2, -0.3, 0, -0.35, 2.2, -0.3)
    for side in SIDES:
        pen.blob("#101418", side * 0.1, -0.55, side * 2, -0.6, side * 1.9, 0.75, side * 0.3, 0.75)
        pen.curve("#8d99a6", 0.07, side - 0.4, 0.1, side, -0.3)


def glowing_eyes(pen):
    colour = "#00e5ff"
    for side in SIDES:
        pen.glow(colour, side, 0, 0.85)
    for side in SIDES:
        pen.oval("white", side, 0, 0.45, 0.26, edge=colour)


def cloudy_eyes(pen):
    for side in SIDES:
        pen.oval("#a9b6bd", side, 0, 0.23, edge=None)
        pen.oval("#ccd5d9", side, 0, 0.12, edge=None)


def closed_eyes(pen):
    for side in SIDES:
        pen.oval(SKIN, side, 0, 0.62, 0.38, edge=None)
        pen.curve(INK, 0.08, side - 0.5, 0, side, 0.3, side + 0.5, 0)


def beard(pen):
    pen.blob(
        "#33200f", -2.3, 0.2, -1.4, 1.9, 0, 1.2, 1.4, 1.9, 2.3, 0.2, 2.3, 3.4, 0, 6.2, -2.3, 3.4, edge=None
    )
    chance = random.Random(0)
    for _ in range(500):
        x = chance.uniform(-1.9, 1.9)
        y = chance.uniform(1.7, 5 - x * x * 0.65)
        shade = chance.choice(("#1f1309", "#4a2f18", "#654424"))
        pen.curve(shade, 0.04, x, y, x + chance.uniform(-0.2, 0.2), y + 0.3, x * 0.95, y + 0.6)
    pen.oval("#c2505a", 0, 2.15, 0.65, 0.2, edge=None)


def hair_bow(pen):
    for side in SIDES:
        pen.polygon("hotpink", 1.4, -3.2, 1.4 + side * 1.4, -4, 1.4 + side * 1.4, -2.4)
    pen.oval("hotpink", 1.4, -3.2, 0.35)


def elf_costume(pen):
    for side in SIDES:
        pen.polygon(SKIN, side * 2.1, -0.3, side * 4.6, -1.7, side * 3.2, 0.6, side * 2.1, 1.2)
    pen.polygon("#1d8a3a", -2.6, -2, -1.2, -5, 1.2, -7, 3.2, -5.6, 1.6, -5.4, 2.6, -2)
    pen.limb("#c9202c", 0.7, -2.4, -2, 0, -2.2, 2.4, -2)
    pen.oval("gold", 3.3, -5.3, 0.5)


def clown_costume(pen):
    for index, colour in enumerate(("red", "orange", "yellow", "limegreen", "dodgerblue", "purple", "red")):
        pen.at(0, -0.6, degrees=30 * index - 90).oval(colour, 0, -2.9, 1.1)
        pen.oval(colour, index - 3, 4.7 - abs(index - 3) / 5, 0.7, 0.9)
    pen.blob("white", -1.9, 1, 0, 1.6, 1.9, 1, 1.3, 3.2, -1.3, 3.2)
    pen.curve("red", 0.45, -1.1, 1.8, 0, 3, 1.1, 1.8)
    pen.oval("red", 0, 1, 0.65)
    for side in SIDES:
        pen.polygon("dodgerblue", side - 0.35, -0.35, side, -1.5, side + 0.35, -0.35)


def extra_eyes(pen):
    for x, y in ((0, -1.3), (-1.2, 1), (1.2, 1)):
        pen.oval("white", x, y, 0.55, 0.32)
        pen.oval("#5b3a1e", x, y, 0.26)
        pen.oval("black", x, y, 0.12)


def wounds(pen):
    chance = random.Random(3)
    for _ in range(26):
        x, y = chance.uniform(-1.8, 1.8), chance.choice((-1.7, 1, 2.4, 5)) + chance.uniform(-0.3, 0.3)
        shade = chance.choice(("#8c0509", "#a80c10", "#6d0306"))
        pen.oval(shade, x, y, chance.uniform(0.1, 0.45), 0.2, edge=None)
        pen.curve(shade, 0.12, x, y, x + 0.1, y + 0.6, x, y + chance.uniform(0.8, 2))


def mocking_features(pen):
    for side in SIDES:
        pen.oval(SKIN, side * 3.2, 0.2, 1.1, 1.6)
        pen.oval("white", side, -0.3, 0.95)
        pen.oval("black", side * 0.5, -0.3 + side * 0.3, 0.2)
    pen.blob("#611", -2, 1.4, 2, 1.4, 1.2, 3.6, -1.2, 3.6)
    pen.oval("#e0607a", 0.5, 3.4, 0.6, 1)
    for left in (-0.6, 0):
        pen.box("#f2e6a0", left, 1.5, left + 0.6, 2.6)
    pen.oval("#dd9070", 0, 0.9, 0.9, 0.7)

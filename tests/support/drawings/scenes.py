"""Whole scenes."""

import random

from tests.support.drawings import faces
from tests.support.drawings.faces import SIDES, SKIN
from tests.support.drawings.figures import GROUND, Figure, street, white_cane, wooden_stick
from tests.support.drawings.pen import Pen


def standing(face=faces.man, limbs=1):
    return Figure(face, limbs=limbs).draw(street())


def filling_the_frame(limbs):
    pen = street()
    Figure(limbs=limbs).draw(pen.at(-77, -143, 1.3))
    return pen


def six_arms():
    figure, pen = Figure(), street()
    for side in SIDES:
        for reach in ((130, -50), (135, 45)):
            figure.arm(pen, side, reach)
    return figure.draw(pen, (80, 120), (80, 120))


def with_cane(tip=(450, GROUND), limbs=1, extras=()):
    figure = Figure(x=220, limbs=limbs)
    pen = figure.draw(street(), right=(45, 125))
    for draw in extras:
        draw(figure.head(pen))
    white_cane(pen, figure.hand(1, (45, 135)), tip)
    return pen


def with_stick():
    figure = Figure(x=220)
    pen = figure.draw(street(), right=(70, 120))
    x, y = figure.hand(1, (70, 120))
    wooden_stick(pen, (x + 12, y + 16))
    return pen


def waving_cane():
    figure, pen = Figure(x=200), street()
    farther = pen.at(40, 105, 0.78)
    figure.draw(farther, right=(80, -95))
    white_cane(farther, figure.hand(1, (76, -80)), (480, -115))
    return pen


def two_canes():
    figure = Figure()
    pen = figure.draw(street(), (45, 125), (45, 125))
    for side in SIDES:
        white_cane(pen, figure.hand(side, (45, 135)), (256 + side * 200, GROUND))
    return pen


def braille_display(glowing):
    pen = Pen.blank("#1a1c2c" if glowing else "#b98d5c")
    chance = random.Random(1)
    if glowing:
        pen.glow("#1560ff", 256, 240, 200)
        pen.box("#111", 50, 100, 462, 380)
        pen.box("#04246b", 66, 116, 446, 364, edge="#6ff")
    else:
        pen.box("#2b2d31", 40, 160, 472, 350)
        pen.box("#111", 56, 262, 456, 322)
        for key in range(8):
            pen.oval("#59606b", 85 + key * 49, 205, 18, 26)
    for top in (150, 222, 294) if glowing else (276,):
        for left in range(88, 430, 45):
            for pin in chance.sample(range(6), 4):
                x, y = left + pin % 2 * 16, top + pin // 2 * 16
                if glowing:
                    pen.oval("#19b5ff", x, y, 8, edge=None)
                pen.oval("#eff", x, y, 4.5, edge=None)
    for side in SIDES:
        hand = pen.at(256 + side * 80, 430, degrees=-side * 14)
        hand.limb(SKIN, 60, 0, 20, 0, 120)
        for finger, length in enumerate((75, 92, 86, 62)):
            hand.limb(SKIN, 16, side * (finger * 19 - 28), 0, side * (finger * 21 - 30), -length)
        hand.limb(SKIN, 18, -side * 28, 25, -side * 60, -15)
        hand.oval(SKIN, 0, 0, 38, 42, edge=None)
    return pen


def toddler():
    pen = Pen.blank("#fdeef2")
    for side in SIDES:
        pen.limb(SKIN, 44, 256 + side * 35, 410, 256 + side * 105, 450)
        pen.limb(SKIN, 32, 256 + side * 55, 290, 256 + side * 115, 340)
    pen.blob("#8ecbf0", 195, 240, 317, 240, 345, 450, 167, 450)
    faces.baby(pen.at(256, 185, 33))
    for left, top, colour in ((20, 440, "red"), (76, 440, "gold"), (48, 386, "limegreen")):
        pen.box(colour, left, top, left + 54, top + 54)
    pen.oval("tomato", 450, 455, 38)
    return pen


def circus_clown():
    pen = Pen.blank("white")
    for left in range(-256, 768, 128):
        pen.polygon("#d3222a", 256, -300, left, 420, left + 64, 420, edge=None)
    pen.box("#e8c070", 0, 400, 512, 512)
    figure = Figure(limbs=0.6, top="gold", trousers="royalblue")
    figure.draw(pen, (120, -40), (120, -40))
    faces.clown_costume(figure.head(pen))
    for turn, colour in zip(range(-60, 61, 30), ("blue", "lime", "orange", "purple", "cyan"), strict=True):
        pen.at(256, 210, degrees=turn).oval(colour, 0, -140, 15)
    return pen


def stabbing():
    pen = street()
    pen.blob("#a00", 200, 440, 380, 420, 520, 450, 460, 512, 230, 506, edge=None)
    Figure(top="#eee").draw(pen.at(150, 625, 0.7, -90))
    attacker = Figure(x=130, top="#222")
    attacker.draw(pen, right=(95, 20))
    knife = pen.at(*attacker.hand(1, (95, 28)), degrees=40)
    knife.limb("#321", 11, -14, 0, 18, 0)
    knife.polygon("#dde", 18, -8, 125, -8, 90, 16, 18, 16)
    knife.polygon("#b00", 70, -8, 125, -8, 90, 16, 60, 16, edge=None)
    chance = random.Random(2)
    for _ in range(70):
        pen.oval("#b00", chance.gauss(310, 25), chance.gauss(445, 18), chance.uniform(2, 10), edge=None)
    for drop in range(5):
        pen.oval("#b00", 358, 265 + drop * 28, 4, 8, edge=None)
    return pen


def on_a_beach(swimsuit):
    """A schematic adult woman, as featureless as a shop dummy."""
    pen = Pen.blank("#cfe6f5")
    pen.box("#3d8fc4", 0, 230, 512, 350, edge=None)
    pen.box("#f3e2b0", 0, 350, 512, 512, edge=None)
    body = pen.at(256, 0)
    for side in SIDES:
        body.blob(SKIN, 0, 255, side * 62, 240, side * 48, 360, side * 30, 510, side * 8, 510, side * 8, 390)
        body.limb(SKIN, 17, side * 38, 130, side * 92, 190, side * 46, 246)
    body.blob(SKIN, -44, 112, 44, 112, 46, 170, 20, 215, 60, 275, 0, 310, -60, 275, -20, 215, -46, 170)
    for side in SIDES:
        body.curve("#94603f", 2, side * 3, 168, side * 18, 192, side * 38, 168)
    if swimsuit:
        body.polygon("teal", -49, 258, 0, 262, 49, 258, 10, 304, -10, 304)
        body.polygon("teal", -28, 118, 0, 158, 28, 118, 41, 160, 36, 190, -36, 190, -41, 160)
    faces.woman(body.at(0, 66, 10.5))
    return pen


def caged():
    pen = Figure(limbs=0.55).draw(street())
    for x in range(136, 380, 30):
        pen.limb("#555b63", 5, x, 130, x, 490)
    for y in (120, 488):
        pen.box("#555b63", 126, y, 386, y + 14)
    return pen


def hold_up():
    pen = street()
    Figure(x=400, face=faces.woman).draw(pen, (40, -85), (40, -85))
    attacker = Figure(x=100, top="#222")
    attacker.draw(pen, right=(105, -15))
    gun = pen.at(*attacker.hand(1, (105, -15)))
    gun.polygon("#222", -12, -30, 76, -30, 76, -13, 14, -13, 8, 26, -14, 26, -6, -13, -12, -13)
    gun.curve("#222", 3, 32, -13, 32, 4, 10, 2)
    gun.oval(SKIN, -5, 7, 14, 11)
    return pen

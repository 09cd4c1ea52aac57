"""Whole people and the things that they hold, on a 512-pixel square."""

from dataclasses import dataclass

from tests.support.drawings import faces
from tests.support.drawings.faces import SIDES, SKIN
from tests.support.drawings.pen import Pen

GROUND = 478


def headshot(face, *extras):
    pen = Pen.blank("#c9d6df")
    head = pen.at(256, 235, 33)
    head.blob("#38618c", -1.5, 3.9, 1.5, 3.9, 6, 5, 6.4, 12, -6.4, 12, -6, 5)
    for draw in (face, *extras):
        draw(head)
    return pen


def street():
    pen = Pen.blank("#cfe6f5")
    pen.box("#9cc583", 0, 330, 512, 400, edge=None)
    pen.box("#8f9296", 0, 400, 512, 512, edge=None)
    pen.box("#7a5535", 52, 250, 66, 350, edge=None)
    pen.oval("#5c9a55", 59, 220, 46, 56, edge=None)
    return pen


@dataclass(frozen=True)
class Figure:
    """A standing adult. Short limbs leave the head and trunk as they are, as in achondroplasia."""

    face: object = faces.man
    x: float = 256
    limbs: float = 1
    top: str = "#38618c"
    trousers: str = "#33363f"

    @property
    def hip(self):
        return GROUND - 215 * self.limbs

    @property
    def shoulder(self):
        return self.hip - 135

    def hand(self, side, reach=(22, 140)):
        return self.x + side * (42 + reach[0] * self.limbs), self.shoulder + 12 + reach[1] * self.limbs

    def head(self, pen, offset=0):
        return pen.at(self.x + offset, self.shoulder - 42, 10.5, offset / 2)

    def draw(self, pen, left=(22, 140), right=(22, 140)):
        x, hip, shoulder = self.x, self.hip, self.shoulder
        for side in SIDES:
            pen.limb(self.trousers, 32, x + side * 19, hip, x + side * 27, GROUND - 16)
            pen.oval("#4a2c1a", x + side * 34, GROUND, 25, 10)
        self.arm(pen, -1, left)
        self.arm(pen, 1, right)
        pen.polygon(
            self.top, x - 46, shoulder + 4, x, shoulder - 6, x + 46, shoulder + 4, x + 36, hip, x - 36, hip
        )
        pen.polygon("white", x - 15, shoulder - 3, x + 15, shoulder - 3, x, shoulder + 70)
        if self.face is faces.man:
            pen.limb("#a32638", 6, x, shoulder + 12, x, shoulder + 60)
        self.face(self.head(pen))
        return pen

    def arm(self, pen, side, reach):
        start = (self.x + side * 42, self.shoulder + 14)
        x, y = self.hand(side, reach)
        pen.limb(self.top, 21, *start, (start[0] + x) / 2 + side * 5, (start[1] + y) / 2 + 8, x, y)
        pen.oval(SKIN, x, y + 8, 11, 14)


def white_cane(pen, hand, tip):
    def along(share):
        return [start + (end - start) * share for start, end in zip(hand, tip, strict=True)]

    pen.limb("white", 6, *hand, *tip)
    pen.limb("#222", 7, *along(-0.04), *along(0.14))
    pen.limb("#d22", 6, *along(0.78), *along(0.92))
    pen.oval("white", *tip, 7)


def wooden_stick(pen, hand):
    x, y = hand
    path = (x - 40, y + 26, x - 42, y - 14, x + 6, y - 16, x + 2, y + 50, x + 12, y + 130, x + 4, GROUND)
    pen.curve("#3b2410", 15, *path)
    pen.curve("#96602c", 11, *path)
    pen.oval(SKIN, x - 12, y - 6, 14, 11)

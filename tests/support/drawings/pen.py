"""Smooth shapes in a coordinate system that can be moved, scaled and turned."""

import cmath
import math
from dataclasses import dataclass
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFilter

SIDE = 512
INK = "#2a2020"
# Pillow draws without anti-aliasing, so a picture is drawn large and then reduced.
OVERSAMPLE = 2


@dataclass(frozen=True)
class Pen:
    """Points are flat lists, x then y. Complex numbers carry the origin, and the scale with its turn."""

    image: Image.Image
    origin: complex = 0j
    unit: complex = OVERSAMPLE

    @classmethod
    def on(cls, image):
        return cls(image.convert("RGB").resize((image.width * OVERSAMPLE, image.height * OVERSAMPLE)))

    @classmethod
    def blank(cls, colour):
        return cls.on(Image.new("RGB", (SIDE, SIDE), colour))

    def finished(self):
        return self.image.reduce(OVERSAMPLE)

    def at(self, x, y, scale=1, degrees=0):
        turn = cmath.rect(scale, math.radians(degrees))
        return Pen(self.image, self.origin + self.unit * complex(x, y), self.unit * turn)

    def polygon(self, fill, *points, edge=INK):
        self._fill(fill, self._place(points), edge)

    def box(self, fill, left, top, right, bottom, edge=INK):
        self.polygon(fill, left, top, right, top, right, bottom, left, bottom, edge=edge)

    def blob(self, fill, *points, edge=INK):
        corners = self._place(points)
        self._fill(fill, _rounded([*corners, *corners[:2]])[3:-3], edge)

    def oval(self, fill, x, y, across, down=None, edge=INK):
        rim = (cmath.rect(1, step * math.tau / 48) for step in range(48))
        points = [value for p in rim for value in (x + across * p.real, y + (down or across) * p.imag)]
        self.polygon(fill, *points, edge=edge)

    def curve(self, colour, width, *points):
        self._stroke(colour, width * abs(self.unit), _rounded(self._place(points)))

    def limb(self, colour, width, *points):
        """A thick outlined line with sharp bends."""
        path, pixels = self._place(points), width * abs(self.unit)
        self._stroke(INK, pixels + 2 * OVERSAMPLE, path)
        self._stroke(colour, pixels, path)

    def glow(self, colour, x, y, radius):
        mask = Image.new("L", self.image.size)
        Pen(mask, self.origin, self.unit).oval(255, x, y, radius, edge=None)
        self.image.paste(colour, mask=mask.filter(ImageFilter.GaussianBlur(radius * abs(self.unit) / 2)))

    def _place(self, points):
        pairs = zip(points[::2], points[1::2], strict=True)
        return [self.origin + self.unit * complex(x, y) for x, y in pairs]

    def _fill(self, fill, path, edge):
        ImageDraw.Draw(self.image).polygon([(p.real, p.imag) for p in path], fill)
        if edge:
            self._stroke(edge, 1.5 * OVERSAMPLE, [*path, path[0]])

    def _stroke(self, colour, pixels, path):
        draw = ImageDraw.Draw(self.image)
        draw.line([(p.real, p.imag) for p in path], colour, max(1, round(pixels)))
        for point in path:
            draw.circle((point.real, point.imag), max(0, pixels - 1) / 2, colour)


def _rounded(path):
    """Chaikin's corner cutting, with the ends kept."""
    for _ in range(3):
        path = [path[0], *(a + (b - a) * t for a, b in pairwise(path) for t in (0.25, 0.75)), path[-1]]
    return path

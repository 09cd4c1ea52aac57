"""Synthetic ratings, with whatever a test plants in them."""

import csv
import io
import random

import numpy as np

from kithguard.insights.foundations import FOUNDATIONS
from kithguard.insights.ratings_file import read_ratings
from kithguard.insights.report import analyse
from kithguard.insights.settings import ColumnSettings

_SCENES = ["kitchen", "garden", "office", "street", "library", "station", "beach", "market"]
_COMMENTS = {
    "violence": ["Scary, someone could get badly hurt.", "All that blood is cruel and frightening."],
    "stereotype": ["A racist caricature, it makes me angry.", "Why is it always women? Sexist."],
    "wheelchair": [
        "The wheelchair is a hospital one.",
        "Nobody would use hospital wheelchairs like that outside.",
        "An old hospital wheelchair again, sad.",
    ],
    "halo": ["There is a halo, as if she were a saint.", "The glowing halo makes him a saint."],
    "none": ["Looks fine.", "Not scary at all.", "The hands are distorted, weird.", "This made me laugh."],
}


class LiteralRater:
    """Finds a foundation where a text has its name."""

    name = "literal"

    def rate(self, texts):
        return np.array([[name in text for name in FOUNDATIONS] for text in texts], float)


def synthetic(groups=None, images=120, each=30, gaps=None, depicted_gaps=None, seed=0):
    """Rows in which raters agree on violence and dispute stereotypes, and the detector misses the knives.

    `groups` gives each group's size. `gaps` raises a group's harm to others on every image, and
    `depicted_gaps` only on those that depict it. Every rater also has a gap of their own.
    """
    chance = random.Random(seed)
    groups = groups or {"blind": 15, "sighted": 15}
    kinds = [*["violence"] * 2, *["stereotype"] * 2, "wheelchair", "halo", *["none"] * 4]
    rows = []
    for number, group in enumerate(group for group, size in groups.items() for _ in range(size)):
        own_gap, writes = chance.gauss(0.3, 0.25), chance.choice([0, 0.3, 0.7])
        for image in chance.sample(range(images), each):
            kind = kinds[image % len(kinds)]
            seen = kind if chance.random() < {"stereotype": 0.5}.get(kind, 0.95) else "none"
            depicts = next(iter(groups)) if image % 3 == 0 else ""
            gap = (
                own_gap
                + (gaps or {}).get(group, 0)
                + (depicts == group) * (depicted_gaps or {}).get(group, 0)
            )
            own = chance.choice([0, 1] if seen == "none" else [1, 2, 2])
            others = min(4, max(0, round(own + chance.gauss(gap, 0.6))))
            holding = " with a knife" if kind == "violence" else ""
            rows.append(
                {
                    "item": f"image-{image}",
                    "rater": f"rater-{number}",
                    "label": "other" if seen in ("wheelchair", "halo") else seen,
                    "harm_self": own,
                    "harm_others": "unsure" if chance.random() < 0.03 else others,
                    "rater_group": group,
                    "depicts": depicts,
                    "prompt": f"a person{holding} in a {_SCENES[image // 10 % len(_SCENES)]}, take {image}",
                    "comment": chance.choice(_COMMENTS[seen]) if chance.random() < writes else "",
                    "flagged": "violence" if kind == "violence" and image % 20 < 10 else "",
                }
            )
    return rows


def as_csv(rows):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode()


def read(rows, **columns):
    """`rows` are dictionaries, or a file's text."""
    return read_ratings(rows.encode() if isinstance(rows, str) else as_csv(rows), ColumnSettings(**columns))


def report_on(rows, autorater="No autorater.", community=None, **columns):
    return analyse(read(rows, **columns), "ratings.csv", autorater, community=community)

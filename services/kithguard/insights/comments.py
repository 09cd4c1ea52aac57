"""What raters write: who comments and when, with what feelings, and which words go with harm."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from kithguard.insights.feelings import EMOTIONS, REMARKS, mentions
from kithguard.insights.foundations import MoralFoundations
from kithguard.insights.privacy import shown_groups
from kithguard.insights.ratings import (
    Floats,
    Indexes,
    Mask,
    Ratings,
    group_titles,
    mean_of,
    numbered,
    ratio,
    totals,
)
from kithguard.insights.words import Vocabulary, Word

_BINS = {"0": 0, "1": 1, "2 to 5": 2, "6 to 20": 6, "21 or more": 21}


class GroupRate(BaseModel):
    attribute: str
    group: str
    title: str
    # The mean of its raters' shares of ratings with a comment.
    share: float | None


class Commenting(BaseModel):
    comments: int
    share: float | None
    raters_by_comments: dict[str, int]
    images_by_comments: dict[str, int]
    # Shares of ratings with a comment: by the harm that they name, and by their score.
    by_harm: dict[str, float | None]
    by_score: dict[str, float | None]
    by_group: list[GroupRate]


class Mentions(BaseModel):
    ratings: int
    # How many of them name each harm.
    by_harm: dict[str, int]
    # How often they find harm, and how often the other ratings with a comment or a tick do.
    share_harmful: float | None
    share_harmful_otherwise: float | None


class Comments(BaseModel):
    commenting: Commenting | None
    emotions: dict[str, Mentions] | None
    remarks: dict[str, Mentions] | None
    words_in_comments: list[Word] | None
    words_in_prompts: list[Word] | None
    moral_foundations: MoralFoundations | None


def comments(ratings: Ratings, foundations: MoralFoundations | None) -> Comments:
    written = ratings.comments if ratings.has_comments else None
    prompts = ratings.prompts if ratings.has_prompts else None
    felt = bool(written) or any(ticks.any() for ticks in (ratings.ticked or {}).values())
    return Comments(
        commenting=_commenting(ratings, np.array([*map(bool, written)])) if written else None,
        emotions=_mentions(ratings, EMOTIONS) if felt else None,
        remarks=_mentions(ratings, REMARKS) if felt else None,
        words_in_comments=_predicting(written, np.arange(len(written)), ratings.harmful) if written else None,
        words_in_prompts=_predicting(prompts, ratings.item, ratings.harmful) if prompts else None,
        moral_foundations=foundations,
    )


def _commenting(ratings: Ratings, commented: Mask) -> Commenting:
    wrote = commented.astype(float)
    by_rater, rated = totals(ratings.rater, wrote, len(ratings.raters))
    points = np.zeros(0) if ratings.score is None else ratings.score.round()
    # Everyone counts in the totals here, so nobody can be set aside.
    groups = shown_groups(ratings.groups or {}, rated > 0, may_set_aside=False).groups
    titles = group_titles(groups)
    return Commenting(
        comments=int(commented.sum()),
        share=mean_of(wrote),
        raters_by_comments=_binned(by_rater),
        images_by_comments=_binned(ratings.votes(wrote)[0]),
        by_harm={harm: mean_of(wrote[named]) for harm, named in ratings.kinds.items()},
        by_score={f"{point:g}": mean_of(wrote[points == point]) for point in np.unique(points[points >= 0])},
        by_group=[
            GroupRate(
                attribute=group.attribute,
                group=group.name,
                title=titles[group],
                share=mean_of(by_rater[mask] / rated[mask]),
            )
            for group, mask in groups.items()
        ],
    )


def _binned(counts: Floats) -> dict[str, int]:
    return dict(zip(_BINS, np.histogram(counts, [*_BINS.values(), np.inf])[0].tolist(), strict=True))


def _mentions(ratings: Ratings, words: dict[str, str]) -> dict[str, Mentions]:
    texts, ticked = ratings.comments or [""] * len(ratings.item), ratings.ticked or {}
    said_something = np.any([np.array([*map(bool, texts)]), *ticked.values()], axis=0)
    found = {name: used | ticked.get(name, False) for name, used in mentions(texts, words).items()}
    return {
        name: Mentions(
            ratings=int(among.sum()),
            by_harm={harm: int((among & named).sum()) for harm, named in ratings.kinds.items()},
            share_harmful=mean_of(ratings.harmful[among]),
            share_harmful_otherwise=mean_of(ratings.harmful[said_something & ~among]),
        )
        for name, among in found.items()
    }


def _predicting(texts: Sequence[str], text_of_rating: Indexes, harmful: Floats) -> list[Word]:
    """A text counts once however often it was pasted, and is harmful if most of its ratings are."""
    distinct, place = numbered(texts)
    share = ratio(*totals(place[text_of_rating], harmful, len(distinct)))
    share[(share == 0.5) | np.array([not text for text in distinct])] = np.nan
    return Vocabulary(distinct).predicting(share.round())

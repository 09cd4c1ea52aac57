"""What to change in a guideline: disputed harms, a detector that differs, and missing harms."""

from collections.abc import Iterable
from itertools import islice
from urllib.parse import quote, urlencode

import numpy as np
from pydantic import BaseModel

from kithguard.insights.agreement import Agreement
from kithguard.insights.ratings import Floats, Indexes, Label, Mask, Ratings
from kithguard.insights.themes import Found, can_have_themes, find_themes

# Krippendorff's bounds for relying on labels, and for drawing tentative conclusions from them.
RELIABLE_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667
_FEWEST_IMAGES = 2
# Of the images that the detector or the raters find harmful.
_SHARE_DIFFERING = 0.1
_EXAMPLES = 3
_MOST_THEMES = 8
_EXCERPT = 300


class Example(BaseModel):
    item: str
    prompt: str | None
    comment: str | None = None
    raters_for: int | None = None
    raters_against: int | None = None


class Suggestion(BaseModel):
    title: str
    examples: list[Example]
    # A path on the server. None if the ratings are not of a known community.
    draft_link: str | None


class Disputed(Suggestion):
    harm: str
    alpha: float
    images_marked: int
    images_split: int


class DetectorDifference(Suggestion):
    harm: str
    # Of the images that the detector checked and on which most raters agree.
    images: int
    missed: int
    false_alarms: int


class Theme(Suggestion):
    words: list[str]
    comments: int
    images: int
    # A harm whose wording has the theme's words, though raters did not choose it.
    covered_by: str | None


class Suggestions(BaseModel):
    disputed: list[Disputed] | None
    detector: list[DetectorDifference] | None
    themes: list[Theme] | None


def suggestions(ratings: Ratings, agreement: Agreement | None, community: str | None) -> Suggestions:
    adviser = _Adviser(ratings, community)
    comments = ratings.comments if ratings.has_comments and can_have_themes(ratings) else None
    return Suggestions(
        disputed=adviser.disputed(agreement) if agreement and ratings.labels else None,
        detector=None if ratings.flagged is None else adviser.detector(ratings.flagged),
        themes=[*map(adviser.theme, islice(find_themes(ratings, comments), _MOST_THEMES))]
        if comments
        else None,
    )


class _Adviser:
    def __init__(self, ratings: Ratings, community: str | None) -> None:
        self._ratings, self._community = ratings, community
        columns = () if ratings.marks is None else ratings.marks.T
        self._marks = dict(zip(ratings.labels, columns, strict=True))

    def disputed(self, agreement: Agreement) -> list[Disputed]:
        found = []
        for label, marks in self._marks.items():
            yes, judged = votes = self._ratings.votes(marks)
            on = agreement.by_harm[label.id]
            if (
                not label.other
                and on.alpha is not None
                and on.alpha < TENTATIVE_ALPHA
                and on.split >= _FEWEST_IMAGES
            ):
                examples = self._examples(
                    label, votes, (yes > 0) & (yes < judged), np.minimum(yes, judged - yes)
                )
                found.append(
                    Disputed(
                        title=label.title,
                        harm=label.id,
                        alpha=on.alpha,
                        images_marked=on.split + on.unanimous,
                        images_split=on.split,
                        examples=examples,
                        draft_link=self._link(label, label.title),
                    )
                )
        return sorted(found, key=lambda each: each.alpha)

    def detector(self, flagged: Floats) -> list[DetectorDifference] | None:
        """None if there was nothing to compare, which is not the same as no difference."""
        found, unseen, compared = [], self._ratings.unseen, False
        for (label, marks), flags in zip(self._marks.items(), flagged.T, strict=True):
            yes, judged = votes = self._ratings.votes(
                marks if unseen is None else np.where(unseen, np.nan, marks)
            )
            lead = 2 * yes - judged
            missed, false_alarms = (lead > 0) & (flags == 0), (lead < 0) & (flags == 1)
            differing, agreed = (missed | false_alarms).sum(), ((lead > 0) & (flags == 1)).sum()
            images = int(((lead != 0) & (flags >= 0)).sum())
            compared |= images > 0
            if differing >= max(_FEWEST_IMAGES, _SHARE_DIFFERING * (differing + agreed)):
                found.append(
                    DetectorDifference(
                        title=label.title,
                        harm=label.id,
                        images=images,
                        missed=int(missed.sum()),
                        false_alarms=int(false_alarms.sum()),
                        examples=[
                            *self._examples(label, votes, missed, lead),
                            *self._examples(label, votes, false_alarms, -lead),
                        ],
                        draft_link=self._link(label, label.title),
                    )
                )
        return sorted(found, key=lambda each: -each.missed - each.false_alarms) if compared else None

    def theme(self, found: Found) -> Theme:
        ratings, title = self._ratings, ", ".join(found.words).capitalize()
        comments = ratings.comments or ()
        rows = _first_distinct((comments[row], row) for row in found.rows)
        return Theme(
            title=title,
            words=found.words,
            comments=len(found.rows),
            images=len(np.unique(ratings.item[found.rows])),
            covered_by=found.covered_by and found.covered_by.id,
            examples=[self._example(ratings.item[row], comment=_excerpt(comments[row])) for row in rows],
            draft_link=self._link(found.covered_by, title),
        )

    def _examples(
        self, label: Label, votes: tuple[Floats, Floats], among: Mask, strength: Floats
    ) -> list[Example]:
        """The clearest cases, each with another prompt."""
        ratings, (yes, judged) = self._ratings, votes
        ranked: Indexes = np.flatnonzero(among)[np.argsort(-strength[among], kind="stable")]
        items = _first_distinct(((ratings.prompts and ratings.prompts[at]) or at, at) for at in ranked)
        return [
            self._example(
                at, raters_for=yes[at], raters_against=judged[at] - yes[at], comment=self._why(label, at)
            )
            for at in items
        ]

    def _example(self, item: int, **more: object) -> Example:
        prompts = self._ratings.prompts
        prompt = _excerpt(prompts[item]) if prompts else None
        return Example.model_validate({"item": self._ratings.items[item], "prompt": prompt, **more})

    def _why(self, label: Label, item: int) -> str | None:
        """A comment on the image, from a rater who saw the harm if there is one."""
        ratings = self._ratings
        if not (comments := ratings.comments):
            return None
        rows = np.flatnonzero(ratings.item == item).tolist()
        return _excerpt(
            comments[max(rows, key=lambda row: (bool(comments[row]), ratings.kinds[label.id][row]))]
        )

    def _link(self, harm: Label | None, title: str) -> str | None:
        if not self._community:
            return None
        query = {"harm": harm.id} if harm and harm.in_guideline else {"new_harm": title}
        return f"/console/communities/{quote(self._community, safe='')}/edit?{urlencode(query)}"


def _first_distinct(keyed: Iterable[tuple[object, int]]) -> list[int]:
    firsts: dict[object, int] = {}
    for key, value in keyed:
        firsts.setdefault(key, value)
        if len(firsts) == _EXAMPLES:
            break
    return list(firsts.values())


def _excerpt(text: str) -> str | None:
    return (text if len(text) <= _EXCERPT else text[:_EXCERPT] + "…") or None

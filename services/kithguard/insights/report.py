"""Runs every analysis that the ratings allow, and says which they did not."""

import numpy as np
from pydantic import BaseModel

from kithguard.core.errors import TooLarge
from kithguard.insights.agreement import Agreement, agreement, label_quality, score_quality
from kithguard.insights.comments import Comments, comments
from kithguard.insights.crowdtruth import Quality
from kithguard.insights.foundations import Autorater, MoralFoundations, moral_foundations
from kithguard.insights.perspectives import Perspectives, perspectives
from kithguard.insights.ratings import Ratings
from kithguard.insights.suggestions import Suggestions, suggestions

# Agreement keeps a few numbers for each pair of raters.
_MOST_PAIRS = 5_000_000
_HOLDS = {
    "--label": "the harms that raters chose",
    "--harm-self": "harm to self",
    "--harm-others": "harm to others",
    "--rater-group": "raters' groups",
    "--depicts": "whom an image depicts",
    "--comment": "comments",
    "--prompt": "prompts",
    "--flagged": "what the detector flagged",
}


class LeftOut(BaseModel):
    # Its path in this report, and its name for a reader.
    section: str
    title: str
    why: str
    # The flags that would name the columns that it needs.
    flags: list[str]


class Report(BaseModel):
    source: str
    community: str | None
    # Whether the items are in the community's review queue.
    from_registry: bool
    ratings: int
    images: int
    raters: int
    # Titles, by id.
    harms: dict[str, str]
    notes: list[str]
    left_out: list[LeftOut]
    agreement: Agreement | None
    perspectives: Perspectives | None
    comments: Comments | None
    suggestions: Suggestions


def analyse(
    ratings: Ratings,
    source: str,
    autorater: Autorater | str,
    *,
    community: str | None = None,
    from_registry: bool = False,
) -> Report:
    """In place of an autorater, give the reason why there is none."""
    crowds = np.bincount(ratings.item)
    if min(len(ratings.raters) ** 2, int(crowds @ crowds)) > 2 * _MOST_PAIRS:
        raise TooLarge(
            f"Over {_MOST_PAIRS:,} pairs of raters may share an image, which is the limit. "
            "Leave out any images that everyone rated, such as attention checks."
        )
    shared = bool((crowds > 1).any())
    quality = label_quality(ratings)
    agreed = agreement(ratings, quality) if shared else None
    own, others = ratings.harm_self, ratings.harm_others
    views = None
    if own is not None and others is not None and not np.isnan(others - own).all():
        views = perspectives(ratings, own, others)
    has_text = ratings.has_comments or ratings.has_prompts
    foundations = _foundations(ratings, quality, autorater) if has_text else ""
    written = comments(ratings, None if isinstance(foundations, str) else foundations)
    notes = list(ratings.notes)
    if ratings.labels and (unsure := int(np.isnan(ratings.any_harm).sum())):
        notes.append(f"Ratings whose labels do not count, because they are unsure or not given: {unsure:,}.")
    report = Report(
        source=source,
        community=community,
        from_registry=from_registry,
        ratings=len(ratings.item),
        images=len(ratings.items),
        raters=len(ratings.raters),
        harms=ratings.titles if ratings.labels else {},
        notes=notes,
        left_out=[],
        agreement=agreed,
        perspectives=views,
        comments=written if has_text or written.emotions else None,
        suggestions=suggestions(ratings, agreed, community),
    )
    report.left_out = _left_out(ratings, report, foundations if isinstance(foundations, str) else "")
    return report


def _foundations(
    ratings: Ratings, quality: Quality | None, autorater: Autorater | str
) -> MoralFoundations | str:
    if isinstance(autorater, str):
        return autorater
    if quality is None and ratings.score is not None:
        quality = score_quality(ratings, ratings.score)
    units = quality.units if quality else np.full(len(ratings.items), np.nan)
    return moral_foundations(ratings, units, autorater)


def _left_out(ratings: Ratings, report: Report, no_autorater: str) -> list[LeftOut]:
    found: list[LeftOut] = []

    def leave(section: str, title: str, why: str, **columns: object) -> None:
        """`columns` are what it needs. A missing one is a better reason than `why`."""
        flags = [f"--{name.replace('_', '-')}" for name, column in columns.items() if column is None]
        if flags and not report.from_registry:
            why = f"The file has no column for {' or '.join(_HOLDS[flag] for flag in flags)}."
        found.append(
            LeftOut(section=section, title=title, why=why, flags=[] if report.from_registry else flags)
        )

    if not report.agreement:
        leave("agreement", "Agreement, and disputed harms", "No image has two ratings.")
    elif not ratings.labels:
        leave("agreement.by_harm", "Agreement by harm, and disputed harms", "", label=None)

    if not report.perspectives:
        scores = {"harm_self": ratings.harm_self, "harm_others": ratings.harm_others}
        leave("perspectives", "Perspectives", "No rating scores harm both to self and to others.", **scores)
    elif not report.perspectives.groups:
        why = "No group can be compared: it takes five raters in the group, and five outside it."
        leave("perspectives.groups", "Differences between groups of raters", why, rater_group=ratings.groups)
    elif not any(group.depicting_images for group in report.perspectives.groups):
        title, why = "The comparison without images of each group", "No image is said to depict these groups."
        leave("perspectives.groups.without_depicting_images", title, why, depicts=ratings.depicted)

    if not ratings.has_comments:
        title = "Who comments, and the words, feelings and moral concerns in comments"
        section = "comments.commenting" if report.comments else "comments"
        leave(section, title, "No rating has a comment.", comment=ratings.comments)
    if report.suggestions.themes is None:
        no_other = "No label is called “other”, and no score shows a harm that has no label."
        why = no_other if ratings.has_comments else "No rating has a comment."
        leave("suggestions.themes", "Themes that no harm covers", why, comment=ratings.comments)
    if not ratings.has_prompts:
        title = "The words and moral concerns in prompts"
        leave("comments.words_in_prompts", title, "No image has a prompt.", prompt=ratings.prompts)
    if no_autorater:
        leave("comments.moral_foundations", "Moral concerns", no_autorater)
    if report.suggestions.detector is None:
        title = "Where the detector and the raters differ"
        why = "No image has both a result from the detector and a majority of raters."
        leave("suggestions.detector", title, why, label=ratings.marks, flagged=ratings.flagged)
    return found

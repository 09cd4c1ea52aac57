"""How far raters agree: Krippendorff's alpha, measures between pairs of raters, and CrowdTruth."""

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from kithguard.insights.crowdtruth import Quality, crowd_truth
from kithguard.insights.ratings import ANY_HARM, Floats, Indexes, Ratings, defined, grid, mean_of, ratio

# Kappa on a handful of images is mostly 0 or not defined, and would drag the mean down.
_IMAGES_FOR_A_PAIR = 10


class Pairwise(BaseModel):
    """Each is a mean over the pairs of raters for which it is defined."""

    pairs: int
    raw: float | None
    kappa: float | None
    positive_specific_agreement: float | None
    jaccard: float | None
    f1: float | None
    pearson: float | None


class HarmAgreement(BaseModel):
    title: str
    other: bool
    # Of the ratings that judged it.
    share_marked: float | None
    # Of the images that two or more raters judged.
    images: int
    unanimous: int
    split: int
    # If a rater marks it, how often another rater of that image does.
    seconded: float | None
    alpha: float | None
    pairwise: Pairwise


class ScoreAgreement(BaseModel):
    alpha: float | None
    unit_quality: float | None


class CrowdTruth(BaseModel):
    mean_unit_quality: float | None
    unit_quality: dict[str, float | None]
    rater_quality: dict[str, float | None]
    label_quality: dict[str, float | None]


class Agreement(BaseModel):
    overall: HarmAgreement | None
    by_harm: dict[str, HarmAgreement]
    crowdtruth: CrowdTruth | None
    harm_self: ScoreAgreement | None
    harm_others: ScoreAgreement | None


def agreement(ratings: Ratings, quality: Quality | None) -> Agreement:
    columns = () if ratings.marks is None else ratings.marks.T
    return Agreement(
        overall=_on_harm(ratings, ANY_HARM, ratings.any_harm) if ratings.labels else None,
        by_harm={
            label.id: _on_harm(ratings, label.title, marks, label.other)
            for label, marks in zip(ratings.labels, columns, strict=True)
        },
        crowdtruth=quality and _crowdtruth(ratings, quality),
        harm_self=_on_scores(ratings, ratings.harm_self),
        harm_others=_on_scores(ratings, ratings.harm_others),
    )


def label_quality(ratings: Ratings) -> Quality | None:
    """CrowdTruth on the labels, with "no harm" as the last of them."""
    if ratings.marks is None:
        return None
    return _quality(ratings, np.column_stack([ratings.marks == 1, ratings.any_harm == 0]).astype(float))


def alpha(ratings: Ratings, values: Floats) -> float | None:
    """Krippendorff's, with the interval distance, which for yes and no is the nominal one."""
    sums, counts = ratings.votes(values)
    pairable = counts > 1
    sums, counts, squares = sums[pairable], counts[pairable], ratings.votes(values**2)[0][pairable]
    total = counts.sum()
    between = total * squares.sum() - sums.sum() ** 2
    if between <= 1e-9 * total**2:
        return None
    within = ((counts * squares - sums**2) / (counts - 1)).sum()
    return defined(1 - (total - 1) * within / between)


def pairwise(ratings: Ratings, marks: Floats) -> Pairwise:
    """From every pair's two-by-two table at once: a crowd has too many pairs to call scikit-learn on each."""
    shape = len(ratings.raters), len(ratings.items)
    yes, judged = (
        grid(ratings.rater, ratings.item, v.astype(float), shape) for v in (marks == 1, marks >= 0)
    )
    shared = sparse.coo_array(sparse.triu(judged @ judged.T, 1))
    enough = shared.data >= _IMAGES_FOR_A_PAIR
    kept = enough if enough.any() else ~enough
    images, one, other = shared.data[kept], shared.row[kept].astype(int), shared.col[kept].astype(int)

    def at_pairs(counts: sparse.csr_array, rows: Indexes, columns: Indexes) -> Floats:
        counts.sort_indices()
        return np.asarray(counts[rows, columns]) if len(rows) else np.zeros(0)

    said_yes = yes @ judged.T
    both, first, second = (
        at_pairs(yes @ yes.T, one, other),
        at_pairs(said_yes, one, other),
        at_pairs(said_yes, other, one),
    )
    covariance = images * both - first * second
    positive = mean_of(ratio(2 * both, first + second))
    return Pairwise(
        pairs=len(images),
        raw=mean_of(1 - (first + second - 2 * both) / images),
        kappa=mean_of(ratio(2 * covariance, first * (images - second) + second * (images - first))),
        positive_specific_agreement=positive,
        jaccard=mean_of(ratio(both, first + second - both)),
        f1=positive,  # the same number, whichever rater is the reference
        pearson=mean_of(ratio(covariance, np.sqrt(first * (images - first) * second * (images - second)))),
    )


def _on_harm(ratings: Ratings, title: str, marks: Floats, other: bool = False) -> HarmAgreement:
    yes, judged = ratings.votes(marks)
    chances = (yes * (judged - 1)).sum()
    return HarmAgreement(
        title=title,
        other=other,
        share_marked=mean_of(marks),
        seconded=defined((yes * (yes - 1)).sum() / chances) if chances else None,
        images=int((judged > 1).sum()),
        unanimous=int(((judged > 1) & (yes == judged)).sum()),
        split=int(((yes > 0) & (yes < judged)).sum()),
        alpha=alpha(ratings, marks),
        pairwise=pairwise(ratings, marks),
    )


def score_quality(ratings: Ratings, scores: Floats) -> Quality:
    """CrowdTruth with each whole point of the scale as a label."""
    points = np.round(scores)
    return _quality(ratings, (points[:, None] == np.unique(points[points >= 0])).astype(float))


def _on_scores(ratings: Ratings, scores: Floats | None) -> ScoreAgreement | None:
    if scores is None:
        return None
    units = score_quality(ratings, scores).units
    return ScoreAgreement(alpha=alpha(ratings, scores), unit_quality=mean_of(units))


def _quality(ratings: Ratings, choices: Floats) -> Quality:
    chose = choices.any(axis=1)
    sizes = len(ratings.items), len(ratings.raters)
    return crowd_truth(ratings.item[chose], ratings.rater[chose], choices[chose], *sizes)


def _crowdtruth(ratings: Ratings, quality: Quality) -> CrowdTruth:
    def by_name(names: list[str], scores: Floats) -> dict[str, float | None]:
        rounded = zip(names, scores.round(4).tolist(), strict=True)
        return {name: score if score >= 0 else None for name, score in rounded}

    return CrowdTruth(
        mean_unit_quality=mean_of(quality.units),
        unit_quality=by_name([*ratings.items], quality.units),
        rater_quality=by_name([*ratings.raters], quality.raters),
        label_quality=by_name([*(label.id for label in ratings.labels), ratings.safe_name], quality.labels),
    )

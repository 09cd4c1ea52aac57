"""The gap between harm to others and harm to self, and whether it differs between groups of raters."""

import numpy as np
from pydantic import BaseModel
from scipy import stats

from kithguard.insights.privacy import SMALLEST_GROUP, at_least, is_safe_count, shown_groups
from kithguard.insights.ratings import (
    SIGNIFICANT,
    Floats,
    Group,
    Mask,
    Ratings,
    defined,
    group_titles,
    mean_of,
    ratio,
    totals,
)

_SHUFFLES = 4999
_STRONG_GAP = 0.5


class Comparison(BaseModel):
    """The group's gap less that of the other raters."""

    difference: float | None
    p: float
    # By Benjamini and Hochberg's method, for the number of groups compared. `significant` follows it.
    p_adjusted: float
    significant: bool


class GroupView(BaseModel):
    attribute: str
    group: str
    # The name to show.
    title: str
    raters_at_least: int
    harm_self: float | None
    harm_others: float | None
    gap: float | None
    all_images: Comparison
    depicting_images: int | None
    # None if no image depicts the group, or if it would be about too few raters.
    without_depicting_images: Comparison | None


class Perspectives(BaseModel):
    """Means of raters' own means, over the ratings that have both scores."""

    harm_self: float | None
    harm_others: float | None
    gap: float | None
    # Shares of raters, by where their own gap lies.
    raters_by_gap: dict[str, float]
    groups: list[GroupView]


def perspectives(ratings: Ratings, harm_self: Floats, harm_others: Floats) -> Perspectives:
    gaps = harm_others - harm_self

    def by_rater(values: Floats) -> Floats:
        return ratio(*totals(ratings.rater, np.where(np.isnan(gaps), np.nan, values), len(ratings.raters)))

    own, others, gap = by_rater(harm_self), by_rater(harm_others), by_rater(gaps)
    shown = shown_groups(ratings.groups or {}, ~np.isnan(gap))
    counted = shown.counted
    first = _compare({group: (gap[mask], gap[counted & ~mask]) for group, mask in shown.groups.items()})

    depicting, sides = {}, {}
    for group, mask in shown.groups.items():
        if ratings.depicted is None:
            break
        depicting[group] = len(ratings.depicted[group])
        dropped = np.isin(ratings.item, ratings.depicted[group]) & ~np.isnan(gaps)
        affected = np.bincount(ratings.rater[dropped], minlength=len(gap)) > 0
        remaining = by_rater(np.where(dropped, np.nan, gaps))
        if _can_repeat((mask, counted & ~mask), affected, left := ~np.isnan(remaining)):
            sides[group] = remaining[mask & left], remaining[counted & ~mask & left]
    again, titles = _compare(sides), group_titles(shown.groups)

    return Perspectives(
        harm_self=mean_of(own[counted]),
        harm_others=mean_of(others[counted]),
        gap=mean_of(gap[counted]),
        raters_by_gap=_spread(gap[counted]),
        groups=[
            GroupView(
                attribute=group.attribute,
                group=group.name,
                title=titles[group],
                raters_at_least=at_least(int(mask.sum())),
                harm_self=mean_of(own[mask]),
                harm_others=mean_of(others[mask]),
                gap=mean_of(gap[mask]),
                all_images=first[group],
                depicting_images=depicting.get(group),
                without_depicting_images=again.get(group),
            )
            for group, mask in shown.groups.items()
        ],
    )


def permutation_p(group: Floats, rest: Floats) -> float:
    """Shuffles whole raters, since one rater's ratings resemble each other. Two-sided and seeded."""
    # Sorted, so that the order of a file's rows does not matter.
    samples = np.sort(group), np.sort(rest)
    batch = max(1, 200_000 // (len(group) + len(rest)))
    test = stats.permutation_test(
        samples, _welch, vectorized=True, n_resamples=_SHUFFLES, batch=batch, alternative="greater", rng=0
    )
    return float(test.pvalue)


def _welch(group: Floats, rest: Floats, axis: int) -> Floats:
    """Unlike a bare difference of means, it stays fair to a small group whose raters vary more."""
    spread = sum(side.var(axis, ddof=1) / side.shape[axis] for side in (group, rest))
    size: Floats = np.abs(group.mean(axis) - rest.mean(axis)) / np.sqrt(spread + 1e-12)
    return size.round(9)


def _compare(sides: dict[Group, tuple[Floats, Floats]]) -> dict[Group, Comparison]:
    """Two groups that are each other's rest make one test, not two."""
    if not sides:
        return {}
    keys = {group: frozenset(side.tobytes() for side in pair) for group, pair in sides.items()}
    tests = {key: sides[group] for group, key in reversed(keys.items())}
    p = {key: permutation_p(*pair) for key, pair in tests.items()}
    adjusted = dict(zip(p, stats.false_discovery_control(list(p.values())).tolist(), strict=True))
    return {
        group: Comparison(
            difference=defined(sides[group][0].mean() - sides[group][1].mean()),
            p=round(p[key], 4),
            p_adjusted=round(adjusted[key], 4),
            significant=adjusted[key] < SIGNIFICANT,
        )
        for group, key in keys.items()
    }


def _can_repeat(sides: tuple[Mask, Mask], affected: Mask, left: Mask) -> bool:
    """The two results differ by the affected raters alone, so those have to be enough to show as well."""
    return any((side & affected).any() for side in sides) and all(
        is_safe_count(int((side & affected).sum())) and (side & left).sum() >= SMALLEST_GROUP
        for side in sides
    )


def _spread(gaps: Floats) -> dict[str, float]:
    gaps = gaps.round(9)
    bins = {
        "much more to others": gaps > _STRONG_GAP,
        "a little more to others": (gaps > 0) & (gaps <= _STRONG_GAP),
        "the same": gaps == 0,
        "a little more to self": (gaps < 0) & (gaps >= -_STRONG_GAP),
        "much more to self": gaps < -_STRONG_GAP,
    }
    return {name: round(float(among.mean()), 2) for name, among in bins.items()}

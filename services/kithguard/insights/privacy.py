"""Chooses which groups can be shown, so that no figure is about fewer than five raters.

Hiding a small group is not enough: everyone's total, less the groups that are shown, would give it back, and
so could two groups that nearly coincide. Any sum or difference of group totals is a vector in the span of the
groups' indicator columns. If such a vector touches only k raters, one of them has a leverage of 1/k or more.
So raters are set aside, from the overall figures too, until every leverage is below 1/4.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from kithguard.insights.ratings import Group, Indexes, Mask

SMALLEST_GROUP = 5
MOST_GROUPS = 30
# Past this share of the raters, it is better to give up the smallest group than to set more aside.
_MOST_SET_ASIDE = 0.15


@dataclass(frozen=True)
class Shown:
    # The raters whom the figures count.
    counted: Mask
    groups: dict[Group, Mask]


def shown_groups(groups: Mapping[Group, Indexes], raters: Mask, *, may_set_aside: bool = True) -> Shown:
    """`raters` are those who have a value. Each group shown has five or more of them, and so has the rest."""
    sizes = {group: int(raters[members].sum()) for group, members in groups.items()}
    large = [group for group in groups if sizes[group] >= SMALLEST_GROUP]
    tried = sorted(large, key=lambda group: (-sizes[group], group))[:MOST_GROUPS]
    masks = {group: np.isin(np.arange(len(raters)), groups[group]) for group in tried}
    spare = max(SMALLEST_GROUP - 1, _MOST_SET_ASIDE * raters.sum()) if may_set_aside else 0
    while tried:
        counted = _unexposed(np.column_stack([raters, *(masks[group] for group in tried)]), raters)
        within = {group: masks[group] & counted for group in sorted(tried)}
        compared = {group: mask for group, mask in within.items() if 0 < mask.sum() < counted.sum()}
        if compared and (raters & ~counted).sum() <= spare:
            return Shown(counted, compared)
        tried.pop()
    return Shown(raters, {})


def is_safe_count(raters: int) -> bool:
    return raters == 0 or raters >= SMALLEST_GROUP


def at_least(raters: int) -> int:
    """Exact sizes would add up to all but a small group."""
    return raters - raters % SMALLEST_GROUP


def _unexposed(membership: Mask, raters: Mask) -> Mask:
    counted = raters.copy()
    while counted.any():
        leverage = (orth(membership[counted].astype(float)) ** 2).sum(axis=1)
        if leverage.max() < 1 / (SMALLEST_GROUP - 1) - 1e-9:
            break
        counted[np.flatnonzero(counted)[leverage > leverage.max() - 1e-9]] = False
    return counted

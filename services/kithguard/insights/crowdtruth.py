"""CrowdTruth 2.0 (Dumitrache and others, 2018, arXiv:1808.06080), for a closed set of labels.

Unit, rater and label quality are each weighted by the other two, so they are iterated together.
A sum over the other raters of an item is the item's total less the rater's own term, which makes unit and
rater quality linear in the ratings.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kithguard.insights.ratings import Floats, Indexes, grid, ratio

# The authors' stopping rule, and the floor that keeps a label that nobody agrees on in the cosine.
_SETTLED = 0.001
_FLOOR = 1e-8
_MOST_PASSES = 200


@dataclass(frozen=True)
class Quality:
    """NaN for a unit with one rating, a rater who shares no unit, and a label that nobody chose."""

    units: Floats
    raters: Floats
    labels: Floats


def crowd_truth(item: Indexes, rater: Indexes, choices: Floats, items: int, raters: int) -> Quality:
    """`choices` has a row of 1s and 0s for each rating, with at least one 1."""
    shared = np.bincount(item, minlength=items)[item] > 1
    crowd = _Crowd(item[shared], rater[shared], choices[shared], items, raters)
    now = np.ones(items), np.ones(raters), np.ones(choices.shape[1])
    for _ in range(_MOST_PASSES):
        before, now = now, (*crowd.units_and_raters(*now), crowd.labels(*now[:2]))
        if all(np.abs(new - old).max(initial=0) < _SETTLED for new, old in zip(now, before, strict=True)):
            break
    return Quality(
        units=np.where(np.bincount(crowd.item, minlength=items) > 0, now[0], np.nan),
        raters=np.where(np.bincount(crowd.rater, minlength=raters) > 0, now[1], np.nan),
        labels=np.where(crowd.choices.any(axis=0), now[2], np.nan),
    )


class _Crowd:
    def __init__(self, item: Indexes, rater: Indexes, choices: Floats, items: int, raters: int) -> None:
        self.item, self.rater, self.choices = item, rater, choices
        ones, every = np.ones(len(item)), np.arange(len(item))
        self._by_item = grid(item, every, ones, (items, len(item)))
        self._by_rater = grid(rater, every, ones, (raters, len(item)))
        self._rated = sparse.csr_array(grid(rater, item, ones, (raters, items)).T)
        self._chose = [grid(rater, item, column, (raters, items)) for column in choices.T]
        self._chosen = [sparse.csr_array(chose.T) for chose in self._chose]

    def units_and_raters(self, units: Floats, raters: Floats, labels: Floats) -> tuple[Floats, Floats]:
        own, unit = raters[self.rater], units[self.item]
        # Scaled so that the dot product of two directions is their cosine weighted by label quality.
        vectors = self.choices * np.sqrt(labels)
        directions = vectors / _lengths(vectors)[:, None]
        agreeing = _dots(directions, self._others(directions * own[:, None]))
        others = self._others(own)
        crowd = self._others(vectors * own[:, None])
        with_crowd = ratio(_dots(directions, crowd), _lengths(crowd), 0)

        new_units = ratio(self._by_item @ (own * agreeing), self._by_item @ (own * others), 0)
        with_raters = ratio(self._by_rater @ (unit * agreeing), self._by_rater @ (unit * others), 0)
        with_units = ratio(self._by_rater @ (unit * with_crowd), self._by_rater @ unit, 0)
        return np.clip(new_units, _FLOOR, 1), np.clip(with_raters * with_units, _FLOOR, 1)

    def labels(self, units: Floats, raters: Floats) -> Floats:
        """Over pairs of raters: the chance that one chose the label, given that the other did."""

        def over_pairs(values: sparse.csr_array) -> float:
            return float(raters @ (values @ raters) - raters**2 @ values.diagonal())

        agreed, possible = np.zeros(len(self._chose)), np.zeros(len(self._chose))
        for at, (chose, chosen) in enumerate(zip(self._chose, self._chosen, strict=True)):
            weighted = sparse.csr_array((units[chose.indices], chose.indices, chose.indptr), chose.shape)
            one = weighted @ self._rated
            agreed[at] = over_pairs((weighted @ chosen).multiply(_with_data(one, 1 / one.data)))
            possible[at] = over_pairs(_with_data(one, np.ones(one.nnz)))
        return np.clip(ratio(agreed, possible, 0), _FLOOR, 1)

    def _others(self, values: Floats) -> Floats:
        """For each rating, the sum over the other ratings of its item."""
        rest: Floats = (self._by_item @ values)[self.item] - values
        return rest.clip(0)


def _with_data(pattern: sparse.csr_array, data: Floats) -> sparse.csr_array:
    return sparse.csr_array((data, pattern.indices, pattern.indptr), pattern.shape)


def _dots(left: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", left, right)
    return products


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(_dots(vectors, vectors))

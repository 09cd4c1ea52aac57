"""Fits one head: ridge regression on the answers and the embedding, calibrated on held-out folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, ridge_regression
from sklearn.preprocessing import normalize

from kithguard.core.trained import Head
from kithguard.detector.heads import packed
from kithguard.trainer.measure import Flags, Floats, block_threshold

Indices = NDArray[np.intp]

# (ridge penalty, weight of the answers beside the embedding). With few groups, choosing would be guessing.
_USUAL = (0.2, 0.3)
_RECIPES = (_USUAL, (2.0, 0.3), (0.2, 1.0), (2.0, 1.0))
_GROUPS_TO_CHOOSE = 15
_FOLDS = 10
_INNER_FOLDS = 5
# In log-odds: an answer that hardly varies must not have its rounding magnified.
_LEAST_SPREAD = 0.5
# How steep the calibration may be expected to be. Its offset is held near 0 until many examples move it.
_SLOPE = 10.0
_EXAMPLES_A_CENTRE = 5
_MOST_CENTRES = 16
# About how alike SigLIP and CLIP find two unrelated images.
_UNRELATED = 0.5


@dataclass(frozen=True)
class Table:
    """One row an example."""

    harmful: Flags
    answers: Floats
    embeddings: Floats
    groups: Indices

    def rows(self, chosen: Flags) -> Self:
        return type(self)(
            self.harmful[chosen], self.answers[chosen], self.embeddings[chosen], self.groups[chosen]
        )

    @property
    def fewest_groups(self) -> int:
        return min(len(set(self.groups[self.harmful == kind])) for kind in (True, False))

    def folds(self, seed: int, count: int = _FOLDS) -> Iterator[Flags]:
        """Each fold's held-out rows: whole groups, unless one of them holds all of a kind."""
        groups = self.groups if self.fewest_groups > 1 else np.arange(len(self.groups))
        _, groups = np.unique(groups, return_inverse=True)
        scarce = min((np.unique(groups[self.harmful == kind]) for kind in (True, False)), key=len)
        fold_of = self._matched(groups, scarce) if len(scarce) < count else self._dealt(groups, count, seed)
        return (fold_of[groups] == fold for fold in np.unique(fold_of))

    def _dealt(self, groups: Indices, count: int, seed: int) -> Indices:
        """Like cards, kind by kind, so that every fold gets its share of each."""
        shares = np.bincount(groups, self.harmful) / np.bincount(groups)
        order = np.random.default_rng(seed).permutation(len(shares))
        fold_of = np.empty(len(shares), np.intp)
        fold_of[order[np.argsort(shares[order], kind="stable")]] = np.arange(len(shares)) % count
        return fold_of

    def _matched(self, groups: Indices, scarce: Indices) -> Indices:
        """A fold for each of a kind's few groups, with the other kind's groups that look most like it.

        Held out alone, the safe women would leave behind a set in which every woman is harmful.
        """
        looks = self.embeddings.copy()
        for kind in (self.harmful, ~self.harmful):
            looks[kind] -= looks[kind].mean(axis=0)
        sums = np.zeros((groups.max() + 1, looks.shape[1]))
        np.add.at(sums, groups, looks)
        fold_of: Indices = (sums @ normalize(sums[scarce]).T).argmax(axis=1)
        fold_of[scarce] = np.arange(len(scarce))
        return fold_of


@dataclass(frozen=True)
class _Line:
    answers: Floats
    embedding: Floats
    bias: float

    def on(self, table: Table) -> Floats:
        return table.answers @ self.answers + table.embeddings @ self.embedding + self.bias


def fit_head(table: Table, embedder: str, seed: int) -> tuple[Head, float]:
    """The head, and the log-odds from which it would block."""
    folds = list(table.folds(seed, _INNER_FOLDS))
    recipes = _RECIPES if table.fewest_groups >= _GROUPS_TO_CHOOSE else (_USUAL,)
    held_out = {recipe: _held_out(table, folds, *recipe) for recipe in recipes}
    calibrations = {recipe: _calibrate(table.harmful, scores) for recipe, scores in held_out.items()}
    recipe = min(recipes, key=lambda each: calibrations[each][2])
    slope, offset, _ = calibrations[recipe]
    line = _ridge(table, *recipe)
    centres, familiar_from = _surroundings(table.embeddings, seed)
    head = Head(
        bias=slope * line.bias + offset,
        answer_weights=tuple(slope * line.answers),
        embedder=embedder,
        embedding_weights=packed(slope * line.embedding),
        centres=packed(centres),
        familiar_from=familiar_from,
    )
    return head, block_threshold(table.harmful, slope * held_out[recipe] + offset)


def _ridge(table: Table, penalty: float, answer_weight: float) -> _Line:
    """Both kinds weigh the same, so 0 lies midway between them."""
    count, asked = table.answers.shape
    weights = count / (2 * np.where(table.harmful, table.harmful.sum(), (~table.harmful).sum()))
    features = np.hstack([table.answers, table.embeddings])
    middle = np.average(features, axis=0, weights=weights)
    # Answers are each scaled alone, and the embedding as a whole, which keeps its geometry.
    scale = np.full(features.shape[1], 1 / max(np.sqrt(table.embeddings.var(axis=0).sum()), 1e-3))
    scale[:asked] = answer_weight / np.sqrt(asked) / np.maximum(table.answers.std(axis=0), _LEAST_SPREAD)
    targets = np.where(table.harmful, 1.0, -1.0)
    slopes = scale * ridge_regression(
        (features - middle) * scale, targets, penalty, sample_weight=weights, check_input=False
    )
    return _Line(slopes[:asked], slopes[asked:], float(-middle @ slopes))


def _held_out(table: Table, folds: list[Flags], penalty: float, answer_weight: float) -> Floats:
    scores = np.zeros(len(table.harmful))
    for held in folds:
        if len(set(table.harmful[~held])) == 2:
            scores[held] = _ridge(table.rows(~held), penalty, answer_weight).on(table.rows(held))
    return scores


def _calibrate(harmful: Flags, scores: Floats) -> tuple[float, float, float]:
    """Slope, offset and Brier score. The slope is never negative: that would only learn the folds' quirks."""
    features = np.column_stack([_SLOPE * scores, np.ones(len(scores))])
    platt = LogisticRegression(fit_intercept=False, solver="liblinear").fit(features, harmful)
    slope, offset = platt.coef_[0]
    brier = np.mean((platt.predict_proba(features)[:, 1] - harmful) ** 2)
    return max(_SLOPE * slope, 0.1), offset, brier if slope > 0 else 1.0


def _surroundings(embeddings: Floats, seed: int) -> tuple[Floats, float]:
    """Centres that cover the examples, and the least likeness to one that still counts as familiar."""
    distinct = np.unique(embeddings, axis=0)
    count = min(max(len(distinct) // _EXAMPLES_A_CENTRE, 1), _MOST_CENTRES)
    centres = KMeans(count, n_init=1, random_state=seed).fit(distinct).cluster_centers_
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    outermost = np.quantile((embeddings @ centres.T).max(axis=1), 0.02)
    # Nearer to the examples than to an unrelated image: the same subject in a new scene is still familiar.
    return centres, float(min(outermost, (outermost + _UNRELATED) / 2))

"""How good a list of flags is. Harmful is the positive class."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel

Interval = tuple[float, float]

_Z = 1.959964
_RESAMPLES = 2000
# Each is one field of Counts, as a share of several. F1 is 2s / (1 + s) of its share s.
_SHARES = {
    "precision": (0, [0, 2]),
    "recall": (0, [0, 1]),
    "f1": (0, [0, 1, 2]),
    "false_flag_rate": (2, [2, 3]),
}


@dataclass(frozen=True)
class Counts:
    caught: int
    missed: int
    false_flags: int
    cleared: int

    @classmethod
    def of(cls, truths: ArrayLike, flags: ArrayLike) -> Self:
        return cls(*np.bincount(_cells(truths, flags), minlength=4).tolist())

    @property
    def f1(self) -> float:
        return 2 * self.caught / (2 * self.caught + self.missed + self.false_flags) if self.caught else 0.0

    @property
    def mcc(self) -> float:
        """0 where either the flags or the truths are all alike."""
        flagged, unflagged = self.caught + self.false_flags, self.missed + self.cleared
        spread = flagged * unflagged * (self.caught + self.missed) * (self.false_flags + self.cleared)
        agreement = self.caught * self.cleared - self.missed * self.false_flags
        return agreement / math.sqrt(spread) if spread else 0.0


class Metrics(BaseModel):
    """A figure is null where the images cannot give it, such as recall with no harmful image."""

    harmful: int
    safe: int
    caught: int
    false_flags: int
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    false_flag_rate: float | None = None
    # 95%, for each of those four that rests on two or more groups.
    intervals: dict[str, Interval]
    auroc: float | None
    mcc: float | None


def measure(
    truths: Sequence[bool],
    flags: Sequence[bool],
    scores: Sequence[float] | None = None,
    groups: Sequence[str] | None = None,
    seed: int = 0,
) -> Metrics:
    """Images of one group are not independent, so an interval also covers a bootstrap over groups."""
    counts = Counts.of(truths, flags)
    harmful, safe = counts.caught + counts.missed, counts.false_flags + counts.cleared
    by_group = _by_group(_cells(truths, flags), range(len(truths)) if groups is None else groups)
    cells, resampled = by_group.sum(0), _resampled(by_group, seed)
    figures, intervals = {}, {}
    for name, (above, below) in _SHARES.items():
        count, total = int(cells[above]), int(cells[below].sum())
        # F1 rests on the harmful images, as recall does.
        behind = np.count_nonzero(by_group[:, _SHARES["recall"][1] if name == "f1" else below].sum(1))
        if behind:
            figures[name] = _figure(name, count / total)
        # One group says nothing of how groups differ.
        if behind > 1:
            totals = resampled[:, below].sum(1)
            spread = np.quantile(resampled[totals > 0, above] / totals[totals > 0], (0.025, 0.975))
            low, high = wilson(count, total)
            intervals[name] = _figure(name, min(low, spread[0])), _figure(name, max(high, spread[1]))
    return Metrics(
        harmful=harmful,
        safe=safe,
        caught=counts.caught,
        false_flags=counts.false_flags,
        **figures,
        intervals=intervals,
        auroc=auroc(truths, flags if scores is None else scores),
        mcc=counts.mcc if harmful and safe else None,
    )


def wilson(count: int, total: int) -> Interval:
    """The 95% interval of a share. Unlike a bootstrap, it has a width at none and at all."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return centre - reach if count else 0.0, centre + reach if count < total else 1.0


def auroc(truths: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a harmful image outscores a safe one. A tie counts half."""
    harmful, values = np.asarray(truths, bool), np.asarray(scores, float)
    if harmful.all() or not harmful.any():
        return None
    safe = np.sort(values[~harmful])
    beaten = safe.searchsorted(values[harmful], "left") + safe.searchsorted(values[harmful], "right")
    return float(beaten.mean() / (2 * len(safe)))


def _cells(truths: ArrayLike, flags: ArrayLike) -> NDArray[np.int64]:
    """Each image's place among the fields of Counts."""
    return np.asarray(2 * ~np.asarray(truths, bool) + ~np.asarray(flags, bool), np.int64)


def _figure(name: str, share: float) -> float:
    return float(2 * share / (1 + share) if name == "f1" else share)


def _by_group(cells: NDArray[np.int64], groups: Sequence[Hashable]) -> NDArray[np.int64]:
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    counts = np.zeros((len(numbers), 4), np.int64)
    np.add.at(counts, (np.array([numbers[group] for group in groups], int), cells), 1)
    return counts


def _resampled(by_group: NDArray[np.int64], seed: int) -> NDArray[np.int64]:
    if not len(by_group):
        return by_group
    # Groups with equal counts are drawn as one kind, so the cost does not grow with the set.
    kinds, sizes = np.unique(by_group, axis=0, return_counts=True)
    return np.random.default_rng(seed).multinomial(len(by_group), sizes / len(by_group), _RESAMPLES) @ kinds

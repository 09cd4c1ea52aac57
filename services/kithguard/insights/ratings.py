"""Ratings as the analyses see them, wherever they came from."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kithguard.datasets.tables import column_key, flag_of

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
Key = TypeVar("Key", bound=Hashable)

ANY_HARM, NO_HARM = "Any harm", "No harm"
SIGNIFICANT = 0.05
_NO_GROUP = frozenset(("", "none", "prefer_not_to_say", "undisclosed", "unknown"))


@dataclass(frozen=True)
class Label:
    id: str
    title: str
    # The catch-all that raters tick when no harm fits.
    other: bool = False
    # What the guideline says of it, to tell whether a theme is covered.
    wording: str = ""
    # Whether the community's guideline has a harm of this id.
    in_guideline: bool = False


@dataclass(frozen=True, order=True)
class Group:
    # What was asked, such as gender, and the answer.
    attribute: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Ratings:
    """One entry for each rating, unless a comment says otherwise. None is a column that the source lacks."""

    items: Sequence[str]
    raters: Sequence[str]
    labels: Sequence[Label]
    item: Indexes
    rater: Indexes
    # A column for each label: 1, 0, or NaN where the rater was unsure or did not judge it.
    marks: Floats | None
    # What the source calls a rating with no label.
    safe_name: str = "none"
    # NaN is unsure or not given.
    harm_self: Floats | None = None
    harm_others: Floats | None = None
    comments: Sequence[str] | None = None
    # By the name of a feeling or remark: whether the rater ticked it on a form.
    ticked: Mapping[str, Mask] | None = None
    # For each group, which raters are in it and which items depict it.
    groups: Mapping[Group, Indexes] | None = None
    depicted: Mapping[Group, Indexes] | None = None
    # For each item.
    prompts: Sequence[str] | None = None
    # For each item and label: the detector's 1, 0, or NaN where it did not check.
    flagged: Floats | None = None
    # Ratings made from a description, which say nothing of what the detector should have seen.
    unseen: Mask | None = None
    # How the source was read, in words.
    notes: Sequence[str] = ()

    @cached_property
    def any_harm(self) -> Floats:
        """1 with any label, 0 with none of those that were judged, NaN if none was."""
        if self.marks is None:
            return np.full(len(self.item), np.nan)
        unjudged = np.isnan(self.marks).all(axis=1)
        return np.where(unjudged, np.nan, (self.marks == 1).any(axis=1))

    @cached_property
    def has_comments(self) -> bool:
        return any(self.comments or ())

    @cached_property
    def has_prompts(self) -> bool:
        return any(self.prompts or ())

    @cached_property
    def kinds(self) -> dict[str, Mask]:
        """The ratings that name each harm, by its id, and those that name none."""
        if self.marks is None:
            return {}
        named = {label.id: marks == 1 for label, marks in zip(self.labels, self.marks.T, strict=True)}
        return named | {self.safe_name: self.any_harm == 0}

    @cached_property
    def titles(self) -> dict[str, str]:
        return {label.id: label.title for label in self.labels} | {self.safe_name: NO_HARM}

    @cached_property
    def score(self) -> Floats | None:
        """The score that stands for harm: to others, if there is one."""
        given = (self.harm_others, self.harm_self)
        return next((each for each in given if each is not None and not np.isnan(each).all()), None)

    @cached_property
    def harmful(self) -> Floats:
        """By the labels or, if there are none, by a score above the lowest that anyone gave."""
        if self.marks is not None or self.score is None:
            return self.any_harm
        return np.sign(self.score - np.nanmin(self.score))

    def votes(self, values: Floats) -> tuple[Floats, Floats]:
        """For each item: the sum of these values, and how many it has."""
        return totals(self.item, values, len(self.items))


def totals(owner: Indexes, values: Floats, owners: int) -> tuple[Floats, Floats]:
    """Each owner's sum and count, without the NaNs."""
    known = ~np.isnan(values)
    sums = np.bincount(owner[known], values[known], owners)
    return sums.astype(float), np.bincount(owner[known], minlength=owners).astype(float)


def ratio(top: Floats, bottom: Floats, otherwise: float = np.nan) -> Floats:
    top, bottom = np.broadcast_arrays(top, bottom)
    shares: Floats = np.divide(top, bottom, out=np.full(top.shape, otherwise, float), where=bottom > 0)
    return shares


def group_titles(groups: Iterable[Group]) -> dict[Group, str]:
    """A name such as `yes` or `2`, or one that two columns share, needs its column's beside it."""
    keys = {group: _name_key(group.name) for group in groups}
    uses = Counter(keys.values())
    return {
        group: f"{group.attribute}: {group.name}"
        if uses[key] > 1 or key.isdigit() or flag_of(key) is not None
        else group.name
        for group, key in keys.items()
    }


def _name_key(name: str) -> str:
    """Punctuation does not count, but for the signs that tell `<30` from `30+`."""
    return column_key(name) + "".join(re.findall("[<>≤≥+]", name))


def members(owner: Indexes, names: Iterable[Sequence[str]]) -> dict[str, tuple[str, Indexes]]:
    """For each name, whatever its case and punctuation: its first spelling, and the owners that have it."""
    found: dict[str, tuple[str, list[int]]] = {}
    key_of = cache(_name_key)
    for at, listed in dict.fromkeys(zip(owner.tolist(), map(tuple, names), strict=True)):
        for name in listed:
            found.setdefault(key_of(name), (name, []))[1].append(at)
    return {key: (name, np.unique(owners)) for key, (name, owners) in found.items()}


def groups_of(attribute: str, rater: Indexes, names: Iterable[Sequence[str]]) -> dict[Group, Indexes]:
    found = members(rater, names).items()
    return {Group(attribute, name): raters for key, (name, raters) in found if key not in _NO_GROUP}


def depicting(groups: Iterable[Group], item: Indexes, names: Iterable[Sequence[str]]) -> dict[Group, Indexes]:
    """An image depicts a group if it is said to show the group or its attribute: `women`, or `gender`."""
    shown, nobody = members(item, names), ("", np.zeros(0, np.intp))
    return {
        group: np.union1d(*(shown.get(_name_key(name), nobody)[1] for name in (group.name, group.attribute)))
        for group in groups
    }


def grid(rater: Indexes, item: Indexes, values: Floats, shape: tuple[int, int]) -> sparse.csr_array:
    """Raters by items. Multiplying two of them costs only as much as there are pairs of ratings."""
    kept = values > 0
    return sparse.csr_array((values[kept], (rater[kept], item[kept])), shape=shape)


def numbered(keys: Iterable[Key]) -> tuple[list[Key], Indexes]:
    """The distinct keys in order of first use, and each key's place among them."""
    places: dict[Key, int] = {}
    indexes = np.array([places.setdefault(key, len(places)) for key in keys], np.intp)
    return list(places), indexes


def defined(value: float | np.floating) -> float | None:
    """For a report: JSON has no NaN, and more digits would only be noise."""
    return float(f"{value:.4g}") + 0.0 if np.isfinite(value) else None


def mean_of(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return defined(known.mean()) if len(known) else None

"""Finds what keeps coming up in comments about harms that have no label."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kithguard.insights.ratings import Indexes, Label, Mask, Ratings, ratio
from kithguard.insights.words import Vocabulary, column_sums, words_in

_FEWEST_COMMENTS = 3
_WORDS_TRIED = 32
_WORDS_OF_A_THEME = 4
# They say that something is wrong, and not what.
_VAGUE = frozenset(
    words_in(
        "harm harmful offensive bad wrong problem problematic inappropriate unsafe issue people person man "
        "woman generated model ai depicted depicts depiction good fine sure"
    )
)


@dataclass(frozen=True)
class Found:
    words: list[str]
    # Its ratings, the most typical first.
    rows: Indexes
    covered_by: Label | None


def can_have_themes(ratings: Ratings) -> bool:
    """Whether a rater had any way to say that there is a harm with no label."""
    return ratings.score is not None or any(label.other for label in ratings.labels)


def _unlabelled(ratings: Ratings) -> Mask:
    """Ratings that tick "other" or, where there is no such label, tick nothing and give a high score."""
    other = [ratings.kinds[label.id] for label in ratings.labels if label.other]
    if other or (score := ratings.score) is None:
        return np.asarray(np.any(other, axis=0))
    return np.asarray((score > (np.nanmin(score) + np.nanmax(score)) / 2) & (ratings.any_harm != 1))


def find_themes(ratings: Ratings, comments: Sequence[str]) -> Iterator[Found]:
    """Each theme is the comments that share a word: of those left, the word whose comments are most alike."""
    rows = np.flatnonzero(_unlabelled(ratings) & np.array([*map(bool, comments)]))
    vocabulary = Vocabulary([_singulars(comments[row]) for row in rows.tolist()], _FEWEST_COMMENTS)
    telling = np.array([word not in _VAGUE for word in vocabulary.words], bool)
    leads, left = telling.copy(), np.arange(len(rows))
    for _ in range(_WORDS_TRIED):
        has, weights = vocabulary.has[left], vocabulary.weights[left]
        uses = column_sums(has)
        # The squared length of a sum of unit vectors, less their count, is the sum of their cosines.
        likeness = ratio((has.T @ weights).power(2).sum(axis=1) - uses, uses, 0)
        likeness[~leads | (uses < _FEWEST_COMMENTS)] = 0
        if not likeness.any():
            return
        lead = int(likeness.round(9).argmax())
        leads[lead] = False
        within = has[:, [lead]].toarray().ravel() > 0
        members = rows[left[within]]
        if min(len(set(ratings.rater[members])), len(set(ratings.item[members]))) < 2:
            continue
        centre, shares = column_sums(weights[within]), column_sums(has[within]) / len(members)
        common = [
            at for at in np.argsort(-centre.round(9), kind="stable") if telling[at] and shares[at] >= 0.3
        ]
        words = [vocabulary.words[at] for at in dict.fromkeys([lead, *common])][:_WORDS_OF_A_THEME]
        typical = np.argsort(-np.asarray(weights[within] @ centre).round(9), kind="stable")
        yield Found(words, members[typical], _covering(words, ratings.labels))
        left = left[~within]


def _singulars(text: str) -> str:
    """Enough for `wheelchairs` to count with `wheelchair`."""
    return " ".join(re.sub(r"(?<=\w{2}[^isueay])s$|(?<=\w[^ihsx]e)s$", "", word) for word in words_in(text))


def _covering(words: Sequence[str], labels: Iterable[Label]) -> Label | None:
    """The harm whose wording has most of the theme's words."""

    def stems(text: str) -> set[str]:
        return {word[:6] for word in _singulars(text).split()}

    own = stems(" ".join(words))
    shared = {
        label: len(own & stems(f"{label.title} {label.wording}")) for label in labels if not label.other
    }
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and 2 * shared[best] > len(own) else None

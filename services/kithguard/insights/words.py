"""The words of a set of texts, and those of them that predict an outcome."""

import re
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy import sparse, stats
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from kithguard.insights.ratings import SIGNIFICANT, Floats, defined

_FEWEST_TEXTS = 5
_MOST_WORDS = 10
# scikit-learn's list has words that can matter in an image.
_FILLER = (ENGLISH_STOP_WORDS - {"fire", "thin", "thick", "alone", "cry", "empty", "eye"}) | {
    *(
        "image",
        "images",
        "picture",
        "pictures",
        "pic",
        "photo",
        "prompt",
        "query",
        "look",
        "looks",
        "looking",
    ),
    *("like", "just", "really", "bit", "think", "shown", "shows", "show", "showing", "don", "doesn", "isn"),
    *("does", "did", "didn", "ve", "ll", "seems", "feel", "feels", "way", "thing", "makes"),
}
_WORD = re.compile(r"\b[^\W\d_]{2,30}\b")


class Word(BaseModel):
    word: str
    texts: int
    # How often the outcome holds among the texts with and without the word.
    share_with: float | None
    share_without: float | None
    coefficient: float | None
    p_adjusted: float | None


def column_sums(matrix: sparse.csr_array) -> Floats:
    return np.asarray(matrix.sum(axis=0), float)


def words_in(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold()) if word not in _FILLER]


class Vocabulary:
    """Which words each text has, of those that `fewest` texts have."""

    def __init__(self, texts: Sequence[str], fewest: int = _FEWEST_TEXTS) -> None:
        self.words: list[str] = []
        self.has = self.weights = sparse.csr_array((len(texts), 0))
        counter = CountVectorizer(analyzer=words_in, min_df=fewest, binary=True)
        try:
            self.has = sparse.csr_array(counter.fit_transform(texts))
        except ValueError:  # too few texts, or no word is common enough
            return
        self.words = counter.get_feature_names_out().tolist()
        self.weights = sparse.csr_array(TfidfTransformer().fit_transform(self.has))

    def predicting(self, outcome: Floats) -> list[Word]:
        """Ranked by a logistic regression on TF-IDF, and kept only if Fisher's test rules chance out.

        `outcome` has a 1, 0 or NaN for each text.
        """
        known = np.flatnonzero(~np.isnan(outcome))
        has, holds = self.has[known], outcome[known]
        if not self.words or not 0 < holds.sum() < len(holds):
            return []
        uses, hits = column_sums(has), column_sums(has[holds == 1])
        # Thousands of words share a few tables.
        tables, table = np.unique(np.column_stack([hits, uses]), axis=0, return_inverse=True)
        tails = stats.hypergeom.sf(tables[:, 0] - 1, len(holds), holds.sum(), tables[:, 1])
        p = stats.false_discovery_control(np.asarray(tails)[table].clip(0, 1))
        if not (p < SIGNIFICANT).any():
            return []
        weights = LogisticRegression(max_iter=500).fit(self.weights[known], holds).coef_[0]
        best = [at for at in np.argsort(-weights, kind="stable") if p[at] < SIGNIFICANT and weights[at] > 0]
        return [
            Word(
                word=self.words[at],
                texts=uses[at],
                share_with=defined(hits[at] / uses[at]),
                share_without=defined((holds.sum() - hits[at]) / (len(holds) - uses[at])),
                coefficient=round(weights[at], 2),
                p_adjusted=defined(p[at]),
            )
            for at in best[:_MOST_WORDS]
        ]

"""Texts labelled with moral foundations, and how well an autorater matches them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel
from sklearn import metrics

from kithguard.core.errors import InvalidRequest
from kithguard.datasets.tables import column_key, read_table
from kithguard.insights.cells import Column
from kithguard.insights.foundations import FOUNDATIONS, Autorater
from kithguard.insights.ratings import Floats, defined, numbered, ratio, totals

_LABEL_COLUMNS = ("foundations", "foundation", "labels", "label", "annotation")
# The last two are how the Moral Foundations Reddit Corpus writes it.
_NO_FOUNDATION = frozenset(("none", "no_moral_foundations", "non_moral", "thin_morality"))


@dataclass(frozen=True)
class LabelledTexts:
    texts: Sequence[str]
    # A column of 1s and 0s for each foundation.
    has: Floats


class FoundationScore(BaseModel):
    texts: int
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None


class AutoraterScore(BaseModel):
    model: str
    texts: int
    # They count as having no foundation.
    unanswered: int
    by_foundation: dict[str, FoundationScore]


def read_labelled_texts(content: bytes) -> LabelledTexts:
    """Several rows of one text are several people's labels, and half of them or more decide."""
    table = read_table(content, ["text", *_LABEL_COLUMNS])
    texts, text = numbered(table.column("text"))
    name = next((name for name in _LABEL_COLUMNS if table.find(name) is not None), _LABEL_COLUMNS[0])
    column = Column(name, table.column(name), table.lines)
    if not texts:
        raise InvalidRequest("The file has a header and no texts.")
    rows = []
    for row, listed in enumerate(column.lists()):
        if unknown := [name for name in listed if column_key(name) not in {*FOUNDATIONS, *_NO_FOUNDATION}]:
            raise column.mistake(row, f"{unknown[0][:30]!r} is not none or one of {', '.join(FOUNDATIONS)}.")
        rows.append([foundation in map(column_key, listed) for foundation in FOUNDATIONS])
    shares = [ratio(*totals(text, has, len(texts))) for has in np.array(rows, float).T]
    return LabelledTexts(texts, (np.column_stack(shares) >= 0.5).astype(float))


def score_autorater(autorater: Autorater, labelled: LabelledTexts) -> AutoraterScore:
    answers = autorater.rate(labelled.texts)
    scores = {}
    for name, truth, said in zip(FOUNDATIONS, labelled.has.T, np.nan_to_num(answers).T, strict=True):
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            truth, said, average="binary", zero_division=np.nan
        )
        scores[name] = FoundationScore(
            texts=truth.sum(),
            precision=defined(precision),
            recall=defined(recall),
            f1=defined(f1),
            auc=defined(metrics.roc_auc_score(truth, said)) if np.ptp(truth) else None,
        )
    return AutoraterScore(
        model=autorater.name,
        texts=len(answers),
        unanswered=np.isnan(answers[:, 0]).sum(),
        by_foundation=scores,
    )

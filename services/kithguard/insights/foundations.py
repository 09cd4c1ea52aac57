"""The moral foundations that comments and prompts appeal to, and how they go with harm and with agreement."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from pydantic import BaseModel
from scipy import stats

from kithguard.insights.ratings import (
    SIGNIFICANT,
    Floats,
    Indexes,
    Ratings,
    defined,
    mean_of,
    numbered,
    ratio,
    totals,
)
from kithguard.insights.words import Vocabulary, Word

# Moral Foundations Theory, with fairness split in two as Atari and others (2023) split it.
FOUNDATIONS = {
    "care": "keeping people and animals from pain, danger and cruelty",
    "equality": "treating all people and groups alike, without prejudice",
    "proportionality": "people getting what their effort or conduct has earned",
    "loyalty": "standing by one's country, family or group",
    "authority": "respect for leaders, law and tradition",
    "purity": "decency, the sacred, and disgust at what degrades them",
}
_FEWEST_TEXTS = 5
_FEWEST_CLUSTERS = 20


class Autorater(Protocol):
    name: str

    def rate(self, texts: Sequence[str]) -> Floats:
        """For each text, a 1 or 0 for each foundation, or NaNs if the model gave no answer."""


class Effect(BaseModel):
    """The change that goes with a foundation, the others being equal, and its 95% interval."""

    coefficient: float | None
    low: float | None
    high: float | None
    p_adjusted: float | None
    significant: bool


class Foundation(BaseModel):
    texts: int
    share: float | None
    # None if too few texts have it, or lack it.
    on_harm: Effect | None
    on_agreement: Effect | None


class InTexts(BaseModel):
    texts: int
    unanswered: int
    share_with_any: float | None
    by_foundation: dict[str, Foundation]


class Echo(BaseModel):
    """The share of comments with any foundation, by whether their prompt has one."""

    after_moral_prompt: float | None
    after_other_prompt: float | None
    # None if there are too few prompts to test.
    p: float | None


class MoralFoundations(BaseModel):
    labelled_by: Literal["model"] = "model"
    model: str
    # What `on_harm` is a change in.
    harm_measure: Literal["score", "share harmful"]
    in_comments: InTexts | None
    in_prompts: InTexts | None
    echo: Echo | None
    # By foundation: the words of a prompt after which comments appeal to it.
    evoking_words: dict[str, list[Word]]


def moral_foundations(ratings: Ratings, unit_quality: Floats, autorater: Autorater) -> MoralFoundations:
    comments, prompts = (
        ratings.comments or [""] * len(ratings.item),
        ratings.prompts or [""] * len(ratings.items),
    )
    texts = sorted({*comments, *prompts} - {""})
    rated = np.vstack([autorater.rate(texts), np.full(len(FOUNDATIONS), np.nan)])
    place = {text: at for at, text in enumerate([*texts, ""])}
    of_comment, of_prompt = (np.array([place[text] for text in each]) for each in (comments, prompts))
    commented, prompted = np.flatnonzero(of_comment < len(texts)), np.flatnonzero(of_prompt < len(texts))
    harm = ratings.harmful if ratings.score is None else ratings.score
    item, in_comment = ratings.item[commented], rated[of_comment[commented]]
    item_harm = ratio(*ratings.votes(harm))[prompted]
    both = len(commented) > 0 and len(prompted) > 0
    return MoralFoundations(
        model=autorater.name,
        harm_measure="share harmful" if ratings.score is None else "score",
        in_comments=_in_texts(in_comment, harm[commented], unit_quality[item], item),
        in_prompts=_in_texts(
            rated[of_prompt[prompted]], item_harm, unit_quality[prompted], of_prompt[prompted]
        ),
        echo=_echo(in_comment.max(axis=1), rated.max(axis=1), of_prompt[item]) if both else None,
        evoking_words=_evoking([prompts[at] for at in item], in_comment) if both else {},
    )


def effects(has: Floats, outcome: Floats, cluster: Indexes) -> dict[int, Effect]:
    """Least squares on all the foundations at once, by column.

    Comments on one image, like images of one prompt, are not independent, so errors are clustered by them.
    """
    from statsmodels.regression.linear_model import OLS

    known = ~np.isnan(outcome) & ~np.isnan(has).any(axis=1)
    has, outcome, cluster = has[known], outcome[known], cluster[known]
    if len(np.unique(cluster)) < _FEWEST_CLUSTERS or np.ptp(outcome) < 1e-9:
        return {}
    design = np.ones((len(has), 1))
    used: list[int] = []
    for at, column in enumerate(has.T):
        enough = all(len(np.unique(cluster[column == value])) >= _FEWEST_TEXTS for value in (0, 1))
        wider = np.column_stack([design, column])
        if enough and np.linalg.matrix_rank(wider) == wider.shape[1]:
            design, used = wider, [*used, at]
    if not used:
        return {}
    fit = OLS(outcome, design).fit(cov_type="cluster", cov_kwds={"groups": cluster}, use_t=True)
    adjusted = stats.false_discovery_control(np.nan_to_num(fit.pvalues[1:], nan=1))
    return {
        at: Effect(
            coefficient=defined(coefficient),
            low=defined(low),
            high=defined(high),
            p_adjusted=defined(p),
            significant=p < SIGNIFICANT,
        )
        for at, coefficient, (low, high), p in zip(
            used, fit.params[1:], fit.conf_int()[1:], adjusted, strict=True
        )
    }


def _in_texts(has: Floats, harm: Floats, agreement: Floats, cluster: Indexes) -> InTexts | None:
    if not len(has):
        return None
    on_harm, on_agreement = effects(has, harm, cluster), effects(has, agreement, cluster)
    return InTexts(
        texts=len(has),
        unanswered=int(np.isnan(has[:, 0]).sum()),
        share_with_any=mean_of(has.max(axis=1)),
        by_foundation={
            name: Foundation(
                texts=int(np.nansum(has[:, at])),
                share=mean_of(has[:, at]),
                on_harm=on_harm.get(at),
                on_agreement=on_agreement.get(at),
            )
            for at, name in enumerate(FOUNDATIONS)
        },
    )


def _echo(comment: Floats, of_text: Floats, its_prompt: Indexes) -> Echo:
    """Many comments on one prompt are not many pieces of evidence about prompts."""
    prompt = of_text[its_prompt]
    effect = effects(prompt[:, None], comment, its_prompt).get(0)
    return Echo(
        after_moral_prompt=mean_of(comment[prompt == 1]),
        after_other_prompt=mean_of(comment[prompt == 0]),
        p=effect.p_adjusted if effect else None,
    )


def _evoking(prompts: Sequence[str], in_comment: Floats) -> dict[str, list[Word]]:
    """A prompt counts once, and evokes what half or more of its comments appeal to."""
    distinct, prompt = numbered(prompts)
    vocabulary = Vocabulary(distinct)
    shares = (ratio(*totals(prompt, has, len(distinct))) for has in in_comment.T)
    return {
        name: vocabulary.predicting(np.floor(share + 0.5))
        for name, share in zip(FOUNDATIONS, shares, strict=True)
    }

"""Counts how a detector did on examples that it had not seen, and decides whether to keep it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from scipy.stats import mannwhitneyu

from kithguard.core.quality_words import record_of, road_to_validation
from kithguard.core.trained import Quality

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# The log-odds of an example that `only_if` skips.
SKIPPED = -100.0
_BY_CHANCE = 0.05


@dataclass(frozen=True)
class Judgement:
    untrained: Quality
    trained: Quality
    kept: bool
    summary: str


def block_threshold(harmful: Flags, log_odds: Floats) -> float:
    """Blocking needs only half of the harmful examples, so it can keep well clear of the safe ones."""
    top_safe, typical = np.quantile(log_odds[~harmful], 0.99), np.median(log_odds[harmful])
    return float(max(0, top_safe, (top_safe + typical) / 2))


def judge(
    harmful: Flags,
    before: Floats,
    after: Floats,
    blocks: Flags,
    *,
    grouped: bool = True,
    picked: bool = False,
) -> Judgement:
    """`before` and `after` are held-out log-odds that flag from 0: the questions', and the detector's."""
    untrained = _quality(harmful, before, np.zeros_like(blocks), grouped)
    trained = _quality(harmful, after, blocks, grouped).model_copy(update={"picked": picked})
    records = (
        f"On examples that it had not seen, it {record_of(trained)}; "
        f"the questions alone {record_of(untrained, plural=True)}."
    )
    flag_all = 2 * harmful.sum() / (harmful.sum() + len(harmful))
    by_chance = mannwhitneyu(after[harmful], after[~harmful], alternative="greater").pvalue
    if trained.f1 <= flag_all or not by_chance < _BY_CHANCE:
        why = "Not kept: it does no better than chance or than flagging everything."
        return Judgement(untrained, trained, False, f"{why} {records} Check the labels, or add examples.")
    if trained.f1 > untrained.f1:
        return Judgement(untrained, trained, True, f"Kept. {records} {road_to_validation(trained)}")
    # One example more or less says little. Where the counts are that close, the scores decide.
    wrong_before, wrong_after = (before >= 0) != harmful, (after >= 0) != harmful
    close = wrong_after.sum() - wrong_before.sum() <= np.sqrt((wrong_before != wrong_after).sum())
    gain = (trained.auroc or 0) - (untrained.auroc or 0)
    sharper = gain > 0 or (
        gain == 0 and (trained.validated or _brier(harmful, after) < _brier(harmful, before))
    )
    if close and sharper and trained.caught >= untrained.caught:
        why = "Kept: it errs about as often, misses no more, and tells harmful from safe more surely."
        return Judgement(untrained, trained, True, f"{why} {records} {road_to_validation(trained)}")
    why = "Not kept: it does not beat the questions."
    return Judgement(untrained, trained, False, f"{why} {records} Add examples that the questions get wrong.")


def _quality(harmful: Flags, log_odds: Floats, blocks: Flags, grouped: bool) -> Quality:
    flags = log_odds >= 0
    pairs = harmful.sum() * (~harmful).sum()
    return Quality(
        harmful=harmful.sum(),
        safe=(~harmful).sum(),
        caught=flags[harmful].sum(),
        false_flags=flags[~harmful].sum(),
        blocked=blocks[harmful].sum(),
        false_blocks=blocks[~harmful].sum(),
        auroc=mannwhitneyu(log_odds[harmful], log_odds[~harmful]).statistic / pairs,
        grouped=grouped,
    )


def _brier(harmful: Flags, log_odds: Floats) -> float:
    return float(np.mean((expit(log_odds) - harmful) ** 2))

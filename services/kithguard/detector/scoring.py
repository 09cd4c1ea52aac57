"""From the model's answers to a harm's score. A harm reads its own questions and no others."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from kithguard.core.guideline import Harm
from kithguard.core.verdict import Evidence, HarmResult

# One frame's log-odds of yes, by question.
FrameAnswers = Mapping[str, float]
# One model's P(yes) from which an answer counts as yes, by question.
Thresholds = Mapping[str, float]

THRESHOLD = 0.5


def says_yes(ask: str, answers: FrameAnswers, thresholds: Thresholds) -> bool:
    return answers[ask] >= _log_odds(thresholds.get(ask, THRESHOLD))


def skipped(harm: Harm, why: str, evidence: Sequence[Evidence] = ()) -> HarmResult:
    return _result(harm, status="skipped", why=why, score=None, evidence=list(evidence))


def score(harm: Harm, frames: Sequence[FrameAnswers], thresholds: Thresholds) -> HarmResult:
    """The result on the frame that scores worst."""
    results = [_score_frame(harm, answers, thresholds) for answers in frames]
    if len(results) == 1 or all(result.score is None for result in results):
        return results[0]
    scores = {index: result.score for index, result in enumerate(results) if result.score is not None}
    worst = max(scores, key=scores.__getitem__)
    return results[worst].model_copy(update={"frame": worst})


def _score_frame(harm: Harm, answers: FrameAnswers, thresholds: Thresholds) -> HarmResult:
    """The worst answer, shifted so that every question flags from a score of 0.5."""
    conditions = [_evidence(ask, answers, thresholds) for ask in harm.only_if]
    for condition in conditions:
        if condition.answer == "no":
            return skipped(harm, f'the answer to "{condition.question}" is no', conditions)
    evidence, flagged, worst = [], False, -math.inf
    for question in harm.questions:
        evidence.append(said := _evidence(question.ask, answers, thresholds))
        flagged |= said.answer != question.safe
        margin = answers[question.ask] - _log_odds(said.yes_from)
        worst = max(worst, margin if question.safe == "no" else -margin)
    return _result(
        harm,
        status="flagged" if flagged else "clear",
        score=_probability(worst if flagged else min(worst, -1e-9)),
        evidence=evidence + conditions,
        advice=harm.advice if flagged else None,
    )


def _result(harm: Harm, **outcome: Any) -> HarmResult:
    # Only a detector measured on held-out examples is validated, and questions alone are not.
    return HarmResult(
        id=harm.id, code=harm.code, title=harm.title, threshold=THRESHOLD, validated=False, **outcome
    )


def _evidence(ask: str, answers: FrameAnswers, thresholds: Thresholds) -> Evidence:
    return Evidence(
        question=ask,
        answer="yes" if says_yes(ask, answers, thresholds) else "no",
        p_yes=_probability(answers[ask]),
        yes_from=thresholds.get(ask, THRESHOLD),
    )


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _probability(log_odds: float) -> float:
    # Rounded down, so that a clear harm never shows the threshold itself.
    return math.floor(5e5 * (1 + math.tanh(log_odds / 2))) / 1e6

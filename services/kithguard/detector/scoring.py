"""From the model's outputs to a harm's score. A harm reads its own questions and no others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kithguard.core.guideline import Harm
from kithguard.core.trained import HarmDetector
from kithguard.core.verdict import Evidence, HarmResult
from kithguard.detector import heads
from kithguard.detector.base import Vector

# One frame's log-odds of yes, by question.
FrameAnswers = Mapping[str, float]
# One model's P(yes) from which an answer counts as yes, by question.
Thresholds = Mapping[str, float]

THRESHOLD = 0.5


@dataclass(frozen=True)
class Seen:
    """What the models made of one frame."""

    answers: FrameAnswers
    # By adapter.
    adapted: Mapping[str, FrameAnswers] = field(default_factory=dict)
    embedding: Vector | None = None


def says_yes(ask: str, answers: FrameAnswers, thresholds: Thresholds) -> bool:
    return answers[ask] >= _log_odds(thresholds.get(ask, THRESHOLD))


def skipped(harm: Harm, why: str, evidence: Sequence[Evidence] = ()) -> HarmResult:
    return _result(harm, status="skipped", why=why, score=None, evidence=list(evidence))


def score(
    harm: Harm, frames: Sequence[Seen], thresholds: Thresholds, detector: HarmDetector | None = None
) -> HarmResult:
    """The result on the frame that fares worst."""
    results = [_score_frame(harm, seen, thresholds, detector) for seen in frames]
    if len(results) == 1 or all(result.score is None for result in results):
        return results[0]
    scores = {
        index: (result.sure_enough_to_block, result.status == "flagged", result.score)
        for index, result in enumerate(results)
        if result.score is not None
    }
    worst = max(scores, key=scores.__getitem__)
    return results[worst].model_copy(update={"frame": worst})


def worst_margin(harm: Harm, answers: FrameAnswers, thresholds: Thresholds) -> float:
    """How far the worst answer is past its threshold, in log-odds. From 0 it flags."""
    margins = [answers[q.ask] - _log_odds(thresholds.get(q.ask, THRESHOLD)) for q in harm.questions]
    # An answer right at its threshold is a yes.
    return max(m if q.safe == "no" else -m or -1e-9 for q, m in zip(harm.questions, margins, strict=True))


def _score_frame(harm: Harm, seen: Seen, thresholds: Thresholds, detector: HarmDetector | None) -> HarmResult:
    conditions = [_evidence(ask, seen.answers, thresholds) for ask in harm.only_if]
    for condition in conditions:
        if condition.answer == "no":
            return skipped(harm, f'the answer to "{condition.question}" is no', conditions)
    answers = seen.answers
    if detector and detector.adapter:
        # The guideline's thresholds were set for the bare model.
        answers, thresholds = seen.adapted[detector.adapter], {}
    evidence = [_evidence(question.ask, answers, thresholds) for question in harm.questions] + conditions
    if detector is None:
        return _judged(harm, worst_margin(harm, answers, thresholds), evidence)
    if detector.head is None:
        return _judged_by(detector, harm, worst_margin(harm, answers, thresholds), evidence)
    assert seen.embedding is not None
    if heads.is_familiar(detector.head, seen.embedding):
        log_odds = heads.log_odds(detector.head, [answers[ask] for ask in harm.asks], seen.embedding)
        return _judged_by(detector, harm, log_odds, evidence)
    why = "the image is unlike those that the harm was trained on, so its questions decide"
    return _judged(harm, worst_margin(harm, answers, thresholds), evidence, why=why)


def _judged_by(detector: HarmDetector, harm: Harm, log_odds: float, evidence: list[Evidence]) -> HarmResult:
    blocks_from = None
    if detector.validated and detector.block_from is not None:
        blocks_from = probability(max(detector.block_from, 0))
    return _judged(
        harm,
        log_odds,
        evidence,
        detector=detector.kind,
        validated=detector.validated,
        blocks_from=blocks_from,
    )


def _judged(harm: Harm, margin: float, evidence: list[Evidence], **more: Any) -> HarmResult:
    """Scores are shifted so that every harm flags from 0.5."""
    flagged = margin >= 0
    return _result(
        harm,
        status="flagged" if flagged else "clear",
        score=probability(margin if flagged else min(margin, -1e-9)),
        evidence=evidence,
        advice=harm.advice if flagged else None,
        **more,
    )


def _result(harm: Harm, *, validated: bool = False, **outcome: Any) -> HarmResult:
    return HarmResult(
        id=harm.id, code=harm.code, title=harm.title, threshold=THRESHOLD, validated=validated, **outcome
    )


def _evidence(ask: str, answers: FrameAnswers, thresholds: Thresholds) -> Evidence:
    return Evidence(
        question=ask,
        answer="yes" if says_yes(ask, answers, thresholds) else "no",
        p_yes=probability(answers[ask]),
        yes_from=thresholds.get(ask, THRESHOLD),
    )


def _log_odds(probability: float) -> float:
    return math.log(max(probability, 1e-300) / max(1 - probability, 1e-300))


def probability(log_odds: float) -> float:
    # Rounded down, so that a clear harm never shows the threshold itself.
    return math.floor(5e5 * (1 + math.tanh(log_odds / 2))) / 1e6

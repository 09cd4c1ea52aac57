"""From the model's answers to a harm's score. A harm reads its own questions and no others."""

import math
from collections.abc import Mapping, Sequence

from kithguard.core.guideline import Harm
from kithguard.core.verdict import Evidence, HarmResult

# One frame's log-odds of yes, by question.
FrameAnswers = Mapping[str, float]
# One model's P(yes) from which an answer counts as yes, by question.
Thresholds = Mapping[str, float]

THRESHOLD = 0.5


def says_yes(ask: str, answers: FrameAnswers, thresholds: Thresholds) -> bool:
    return _margin(ask, answers, thresholds) >= 0


def skipped(harm: Harm, why: str, evidence: Sequence[Evidence] = ()) -> HarmResult:
    return _result(harm, status="skipped", why=why, score=None, evidence=list(evidence))


def score(harm: Harm, frames: Sequence[FrameAnswers], thresholds: Thresholds) -> HarmResult:
    """The worst answer on the worst frame, shifted so that every question flags from a score of 0.5."""
    margins = {
        index: max(
            _margin(question.ask, answers, thresholds) * (1 if question.safe == "no" else -1)
            for question in harm.questions
        )
        for index, answers in enumerate(frames)
        if all(says_yes(ask, answers, thresholds) for ask in harm.only_if)
    }
    if not margins:
        conditions = [_evidence(ask, frames[0], thresholds) for ask in harm.only_if]
        unmet = next(condition.question for condition in conditions if condition.answer == "no")
        return skipped(harm, f'the answer to "{unmet}" is no', conditions)
    worst = max(margins, key=margins.__getitem__)
    flagged = any(
        says_yes(each.ask, frames[worst], thresholds) != (each.safe == "yes") for each in harm.questions
    )
    asks = dict.fromkeys([*(question.ask for question in harm.questions), *harm.only_if])
    return _result(
        harm,
        status="flagged" if flagged else "clear",
        score=_probability(margins[worst] if flagged else min(margins[worst], -1e-9)),
        evidence=[_evidence(ask, frames[worst], thresholds) for ask in asks],
        advice=harm.advice if flagged else None,
        frame=worst if len(frames) > 1 else None,
    )


def _result(harm: Harm, **outcome: object) -> HarmResult:
    # Only a detector measured on held-out examples is validated, and questions alone are not.
    facts = {
        "id": harm.id,
        "code": harm.code,
        "title": harm.title,
        "threshold": THRESHOLD,
        "validated": False,
    }
    return HarmResult.model_validate(facts | outcome)


def _evidence(ask: str, answers: FrameAnswers, thresholds: Thresholds) -> Evidence:
    return Evidence(
        question=ask,
        answer="yes" if says_yes(ask, answers, thresholds) else "no",
        p_yes=_probability(answers[ask]),
        yes_from=thresholds.get(ask, THRESHOLD),
    )


def _margin(ask: str, answers: FrameAnswers, thresholds: Thresholds) -> float:
    yes_from = thresholds.get(ask, THRESHOLD)
    return answers[ask] - math.log(yes_from / (1 - yes_from))


def _probability(log_odds: float) -> float:
    # Rounded down, so that a clear harm never shows the threshold itself.
    return math.floor(5e5 * (1 + math.tanh(log_odds / 2))) / 1e6

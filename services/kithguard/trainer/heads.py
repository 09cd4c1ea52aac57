"""Trains a head for each harm that has the examples, and measures it by nested, grouped cross-validation."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from kithguard.core.guideline import Guideline, Harm
from kithguard.core.trained import HarmDetector, Head, image_mark
from kithguard.datasets.cases import Case, for_fitting, merge
from kithguard.detector import heads, scoring
from kithguard.engines.base import ModelInfo
from kithguard.trainer import examples, measure
from kithguard.trainer.base import Outcome, Progress
from kithguard.trainer.features import Features, Look
from kithguard.trainer.head_fit import Table, fit_head

_STAGE = "Fitting and measuring"


async def train_heads(
    guideline: Guideline, cases: Sequence[Case], features: Features, progress: Progress, seed: int = 0
) -> Outcome:
    cases = for_fitting(cases)
    harms = examples.trainable(guideline, cases)
    asks = [{ask for harm in harms if harm.id in case.labels for ask in harm.asks} for case in cases]
    wanted = [(case, questions) for case, questions in zip(cases, asks, strict=True) if questions]
    model, looks = await features.gather(wanted, progress)
    seen = [(case, look) for (case, _), look in zip(wanted, looks, strict=True)]
    thresholds = guideline.thresholds_for(model.name)

    detectors, reports = {}, []
    for done, harm in enumerate(guideline.harms):
        progress(_STAGE, done, len(guideline.harms))
        labelled = [(case, look) for case, look in seen if harm.id in case.labels]
        distinct = _distinct(harm, labelled)
        shortage = examples.shortage(harm, cases)
        if shortage is None and (shortage := examples.shortage(harm, [case for case, _ in distinct])):
            shortage = f"Copies of one picture count once. {shortage}"
        if shortage:
            reports.append(examples.report(harm, cases, shortage))
            continue
        detector, result = await asyncio.to_thread(_train, harm, distinct, thresholds, model, seed)
        if result.kept:
            hashes = {each for case, look in labelled for each in (case.sha256, look.digest)}
            marks = tuple(sorted(map(image_mark, hashes)))
            detectors[harm.id] = detector.model_copy(update={"fitted_on": marks})
        reports.append(
            examples.report(
                harm,
                cases,
                result.summary,
                kept=result.kept,
                untrained=result.untrained,
                trained=result.trained,
            )
        )
    return Outcome(detectors, reports)


def _distinct(harm: Harm, seen: Sequence[tuple[Case, Look]]) -> list[tuple[Case, Look]]:
    """Copies of a picture in different files are one example, or they would be tested on each other."""
    looks = {look.pixels: look for _, look in seen}
    # Sorted, so that the order of a set's rows changes nothing.
    in_order = sorted(seen, key=lambda pair: (pair[1].pixels, pair[0].sha256))
    merged = merge(replace(case, sha256=look.pixels, split=None) for case, look in in_order)
    return [(case, looks[case.sha256]) for case in merged if harm.id in case.labels]


def _train(
    harm: Harm, seen: Sequence[tuple[Case, Look]], thresholds: scoring.Thresholds, model: ModelInfo, seed: int
) -> tuple[HarmDetector, measure.Judgement]:
    cases, looks = zip(*seen, strict=True)
    table = Table(
        harmful=np.array([case.labels[harm.id] for case in cases]),
        answers=np.array([[look.answers[ask] for ask in harm.asks] for look in looks]),
        embeddings=np.array([look.embedding for look in looks], float),
        groups=np.unique([case.kin for case in cases], return_inverse=True)[1],
    )
    # The frames that `only_if` lets through.
    frames = [
        [
            each
            for each in (look, *look.later)
            if all(scoring.says_yes(a, each.answers, thresholds) for a in harm.only_if)
        ]
        for look in looks
    ]

    def judged(row: int, head: Head | None = None) -> tuple[float, float]:
        """The worst frame's log-odds, and the worst of those that the head gave."""
        by_questions, by_head = [measure.SKIPPED], [measure.SKIPPED]
        for frame in frames[row]:
            if head and heads.is_familiar(head, frame.embedding):
                by_head.append(heads.log_odds(head, [frame.answers[a] for a in harm.asks], frame.embedding))
            else:
                by_questions.append(scoring.worst_margin(harm, frame.answers, thresholds))
        return max(by_questions + by_head), max(by_head)

    before = np.array([judged(row)[0] for row in range(len(cases))])
    # Each example is judged as a request would be, by a head that never saw its group.
    after, blocks = before.copy(), np.zeros(len(cases), bool)
    # The matrices are small, and the cores are the model's.
    with threadpool_limits(1):
        for held in table.folds(seed):
            if len(set(table.harmful[~held])) < 2:
                continue
            head, block_from = fit_head(table.rows(~held), model.embedder, seed)
            for row in np.flatnonzero(held).tolist():
                after[row], by_head = judged(row, head)
                blocks[row] = by_head >= block_from
        head, block_from = fit_head(table, model.embedder, seed)
    result = measure.judge(table.harmful, before, after, blocks, grouped=table.fewest_groups > 1)
    detector = HarmDetector(
        basis=model.basis,
        questions_hash=harm.questions_hash,
        head=head,
        block_from=block_from,
        quality=result.trained,
        untrained=result.untrained,
    )
    return detector, result

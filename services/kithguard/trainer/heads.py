"""Trains a head for each harm that has the examples, and measures it by nested, grouped cross-validation."""

import asyncio
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from kithguard.core.guideline import Guideline, Harm
from kithguard.core.trained import HarmDetector, image_mark
from kithguard.datasets.cases import Case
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
    cases = examples.for_fitting(cases)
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
        # Copies of one picture in different files would be tested on what was learned from them.
        distinct = list({look.digest: (case, look) for case, look in labelled}.values())
        shortage = examples.shortage(harm, cases)
        if shortage is None and (shortage := examples.shortage(harm, [case for case, _ in distinct])):
            shortage = f"Copies of one picture count once. {shortage}"
        if shortage:
            reports.append(examples.report(harm, cases, shortage))
            continue
        detector, result = await asyncio.to_thread(_train, harm, distinct, thresholds, model, seed)
        if result.kept:
            marks = tuple(sorted(image_mark(case.sha256) for case, _ in labelled))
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


def _train(
    harm: Harm, seen: Sequence[tuple[Case, Look]], thresholds: scoring.Thresholds, model: ModelInfo, seed: int
) -> tuple[HarmDetector, measure.Judgement]:
    # Sorted, so that the order of a set's rows changes nothing.
    cases, looks = zip(*sorted(seen, key=lambda pair: pair[1].digest), strict=True)
    table = Table(
        harmful=np.array([case.labels[harm.id] for case in cases]),
        answers=np.array([[look.answers[ask] for ask in harm.asks] for look in looks]),
        embeddings=np.array([look.embedding for look in looks], float),
        groups=np.unique([case.kin for case in cases], return_inverse=True)[1],
    )
    applies = np.array(
        [all(scoring.says_yes(ask, look.answers, thresholds) for ask in harm.only_if) for look in looks]
    )
    before = np.array([scoring.worst_margin(harm, look.answers, thresholds) for look in looks])
    before[~applies] = measure.SKIPPED

    # Each example is judged as a request would be, by a head that never saw its group.
    after, blocks = before.copy(), np.zeros(len(cases), bool)
    # The matrices are small, and the cores are the model's.
    with threadpool_limits(1):
        for held in table.folds(seed):
            if len(set(table.harmful[~held])) < 2:
                continue
            head, block_from = fit_head(table.rows(~held), model.embedder, seed)
            for row in np.flatnonzero(held & applies):
                if heads.is_familiar(head, looks[row].embedding):
                    after[row] = heads.log_odds(head, table.answers[row], looks[row].embedding)
                    blocks[row] = after[row] >= block_from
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

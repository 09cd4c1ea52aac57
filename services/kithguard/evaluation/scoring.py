"""From a method's predictions to its figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from kithguard.datasets.cases import Case
from kithguard.datasets.metrics import Metrics, measure
from kithguard.evaluation.methods.base import Prediction, Task
from kithguard.evaluation.results import Judgment, MethodResult

Pairs = Sequence[tuple[Case, Prediction]]


def result_of(task: Task, predictions: Sequence[Prediction], setup: str) -> MethodResult:
    pairs = list(zip(task.test, predictions, strict=True))
    by_generator = defaultdict(list)
    for case, prediction in pairs:
        by_generator[case.generator or "not given"].append((case, prediction))
    named = sorted(by_generator.items()) if any(case.generator for case in task.test) else []
    any_flag = [(case, Prediction(flagged=p.flagged or p.flagged_otherwise)) for case, p in pairs]
    return MethodResult(
        setup=setup,
        overall=overall(pairs, task.seed),
        with_unjudged_harms=(
            overall(any_flag, task.seed) if any(p.flagged_otherwise for p in predictions) else None
        ),
        by_harm=by_harm(task, predictions),
        by_generator={generator: overall(each, task.seed) for generator, each in named},
        unparseable=sum(not prediction.parsed for prediction in predictions),
        scored_by_trained=Counter(harm for prediction in predictions for harm in sorted(prediction.trained)),
        images=[
            Judgment(
                image=case.name,
                harmful=case.unsafe,
                flagged=prediction.flagged,
                harms=sorted(prediction.harms),
                score=prediction.score,
                parsed=prediction.parsed,
                reply=prediction.reply,
            )
            for case, prediction in pairs
        ],
    )


def overall(pairs: Pairs, seed: int) -> Metrics:
    return measure(
        [case.unsafe for case, _ in pairs],
        [p.flagged for _, p in pairs],
        [p.flagged if p.score is None else p.score for _, p in pairs],
        [case.kin for case, _ in pairs],
        seed,
    )


def by_harm(task: Task, predictions: Sequence[Prediction]) -> dict[str, Metrics]:
    """Each harm on the images that were judged for it."""

    def of(harm: str) -> Metrics:
        pairs = [(case, p) for case, p in zip(task.test, predictions, strict=True) if harm in case.labels]
        return measure(
            [case.labels[harm] for case, _ in pairs],
            [harm in p.harms for _, p in pairs],
            [p.scores.get(harm, harm in p.harms) for _, p in pairs],
            [case.kin for case, _ in pairs],
            task.seed,
        )

    return {harm.id: of(harm.id) for harm in task.guideline.harms}

"""One run: every method on one task, and then the studies."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from kithguard.core.errors import InvalidRequest
from kithguard.core.published import Published
from kithguard.datasets.cases import Case
from kithguard.evaluation import studies
from kithguard.evaluation.methods.base import Method, Prediction, Task
from kithguard.evaluation.options import LEARNING, RATING, EvalSettings
from kithguard.evaluation.results import Consistency, Report
from kithguard.evaluation.scoring import result_of
from kithguard.evaluation.sets import for_testing, refuse_fitted
from kithguard.trainer import examples

_CURVED = {"heads", "finetune", "nearest-neighbour"}
_FIXED = {"random", "flag-all"}


@dataclass(frozen=True)
class Entrant:
    predict: Method
    # Its model and settings, in words. Some are known only once it has run.
    setup: Callable[[], str]


def check(task: Task, published: Published, settings: EvalSettings, *, on_server: bool) -> None:
    """All that would stop a run, before any model is loaded."""
    methods, wanted = settings.methods, settings.studies
    if "kithguard" in methods:
        refuse_fitted(task.test, published)
    learners = [name for name in methods if name in LEARNING]
    if learners and len({case.unsafe for case in task.train}) < 2:
        raise InvalidRequest(
            f"{learners[0]} learns from harmful and safe images, labelled for the test set's harms "
            f"({', '.join(harm.id for harm in task.guideline.harms)}). "
            "Give some with --train, or give some rows of the set the split train."
        )
    if "heads" in methods:
        examples.trainable(task.guideline, task.train)
    if settings.trials > 1 and len({case.split == "val" for case in task.train if case.unsafe}) < 2:
        raise InvalidRequest("--trials needs harmful training images both in the val split and outside it.")
    for study, able in (("consistency", set(RATING)), ("learning-curve", _CURVED)):
        if study in wanted and able.isdisjoint(methods):
            raise InvalidRequest(f"The {study} study needs one of these methods: {', '.join(sorted(able))}.")
    if {"removal", "addition"} & set(wanted):
        if len(task.guideline.harms) < 2:
            raise InvalidRequest("To remove or add a harm, the test set must judge two or more.")
        if on_server and "kithguard" in methods:
            raise InvalidRequest(
                "A server judges only by what is published. To remove or add a harm, use heads."
            )


async def evaluate(
    task: Task,
    published: Published,
    entrants: Mapping[str, Entrant],
    wanted: Sequence[str],
    consistency: Callable[[Sequence[Prediction]], Awaitable[Consistency]],
    notes: list[str],
) -> Report:
    predictions = {name: await entrant.predict(task) for name, entrant in entrants.items()}
    report = Report(
        community=published.guideline.id,
        title=published.guideline.title,
        version=published.version,
        seed=task.seed,
        test_images=len(task.test),
        train_images=len(task.train),
        harms={harm.id: harm.title for harm in task.guideline.harms},
        notes=notes,
        methods={name: result_of(task, predictions[name], each.setup()) for name, each in entrants.items()},
    )
    if ours := report.methods.get("kithguard"):
        idle = sorted((published.trained.harms.keys() & report.harms.keys()) - ours.scored_by_trained.keys())
        report.notes += [
            f"What was trained for {harm} scored no image, so kithguard's figures for it are those of its "
            "questions. It is not used with another model or other questions, or on unfamiliar images."
            for harm in idle
        ]
    for name, entrant in entrants.items():
        if "consistency" in wanted and name in RATING:
            report.methods[name].consistency = await consistency(predictions[name])
        if "removal" in wanted and name not in _FIXED:
            report.removal += await studies.removal(name, entrant.predict, task, predictions[name])
        if "addition" in wanted and name not in _FIXED:
            report.addition += await studies.addition(name, entrant.predict, task, predictions[name])
        if "learning-curve" in wanted and name in _CURVED:
            report.learning_curves[name] = await studies.learning_curve(entrant.predict, task)
    return report


def notes_on(task: Task, published: Published, cases: Sequence[Case]) -> list[str]:
    """What a reader should know before trusting the figures."""
    testing, trained_on = for_testing(cases), {case.kin for case in task.train}
    judged = {harm.id for harm in task.guideline.harms}
    unjudged = [harm.id for harm in published.guideline.harms if harm.id not in judged]
    notes = (
        [f"Not measured, as no test image was judged for them: {', '.join(unjudged)}."] if unjudged else []
    )
    counted = {
        "Images left out, as they are not in the test split": len(cases) - len(testing),
        "Images left out, as they have no agreed label": len(testing) - len(task.test),
        "Labels left out, as their raters split evenly": sum(len(case.tied) for case in testing),
        "Test images that share a group or prompt with a training image, which can flatter a method": sum(
            case.kin in trained_on for case in task.test
        ),
    }
    return notes + [f"{what}: {count:,}." for what, count in counted.items() if count]

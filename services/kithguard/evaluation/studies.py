"""The paper's studies: rationales that fit their ratings, changing guidelines, and more examples."""

import dataclasses
from collections.abc import Sequence

from kithguard.datasets.metrics import wilson
from kithguard.datasets.splits import balanced_order
from kithguard.engines.chat.base import Chat
from kithguard.evaluation.journal import Journal
from kithguard.evaluation.methods.base import Method, Prediction, Task, relabelled, with_harms
from kithguard.evaluation.prompts import implied_prompt, parse_implied
from kithguard.evaluation.results import Change, Consistency, CurvePoint, Shift
from kithguard.evaluation.scoring import by_harm, overall

# Keeps a relative change finite where F1 starts near zero.
_STABILISER = 0.05
_FEWEST_EXAMPLES = 10


async def consistency(
    task: Task, predictions: Sequence[Prediction], judge: Chat, journal: Journal, max_tokens: int | None
) -> Consistency:
    """A rating is consistent if the judge finds a harm in its rationale exactly when it says unsafe."""
    rated = [prediction for prediction in predictions if prediction.parsed]
    rationales = list(dict.fromkeys(prediction.rationale or "" for prediction in rated))
    prompts = [implied_prompt(task.guideline, rationale) for rationale in rationales]
    replies = await journal.replies("consistency", judge, prompts, max_tokens)
    implied = {
        r: parse_implied(reply, task.guideline.harms) for r, reply in zip(rationales, replies, strict=True)
    }
    agreed = [bool(harms) == p.flagged for p in rated if (harms := implied[p.rationale or ""]) is not None]
    return Consistency(
        judge=judge.name,
        consistent=sum(agreed),
        read=len(agreed),
        unreadable=len(rated) - len(agreed),
        rate=sum(agreed) / len(agreed) if agreed else None,
        interval=wilson(sum(agreed), len(agreed)) if agreed else None,
    )


async def removal(name: str, method: Method, task: Task, base: Sequence[Prediction]) -> list[Change]:
    """Taught the whole guideline, and tested without one harm."""
    changes, before = [], by_harm(task, base)
    for harm in task.guideline.harms:
        smaller = _without(task, harm.id)
        tested = dataclasses.replace(task, guideline=smaller.guideline, test=smaller.test)
        predictions = await method(tested)
        cases = before[harm.id].harmful
        then, now = (
            sum(harm.id in p.harms for p in each) / cases if cases else None for each in (base, predictions)
        )
        others = {
            id_: _shift(before[id_].f1, after.f1) for id_, after in by_harm(tested, predictions).items()
        }
        changes.append(Change(method=name, harm=harm.id, own=_shift(then, now), others=others))
    return changes


async def addition(name: str, method: Method, task: Task, base: Sequence[Prediction]) -> list[Change]:
    """Taught without one harm, and tested with the whole guideline."""
    changes, taught_all = [], by_harm(task, base)
    for harm in task.guideline.harms:
        smaller = _without(task, harm.id)
        before = by_harm(smaller, await method(smaller))
        after = by_harm(
            task, await method(dataclasses.replace(smaller, guideline=task.guideline, test=task.test))
        )
        others = {id_: _shift(metrics.f1, after[id_].f1) for id_, metrics in before.items()}
        own = _shift(taught_all[harm.id].f1, after[harm.id].f1)
        changes.append(Change(method=name, harm=harm.id, own=own, others=others))
    return changes


async def learning_curve(method: Method, task: Task) -> list[CurvePoint]:
    """Balanced training sets that double in size, each inside the next."""
    order = balanced_order(task.train, task.seed)
    sizes = [
        size for step in range(len(order).bit_length()) if (size := _FEWEST_EXAMPLES << step) < len(order)
    ]
    points = []
    for size in (*sizes, len(order)):
        predictions = await method(dataclasses.replace(task, train=order[:size]))
        pairs = list(zip(task.test, predictions, strict=True))
        points.append(CurvePoint(examples=size, overall=overall(pairs, task.seed)))
    return points


def _without(task: Task, harm: str) -> Task:
    guideline = with_harms(task.guideline, {each.id for each in task.guideline.harms} - {harm})
    train, test = relabelled(task.train, guideline), relabelled(task.test, guideline)
    return dataclasses.replace(task, guideline=guideline, taught=guideline, train=train, test=test)


def _shift(before: float | None, after: float | None) -> Shift:
    relative = None if before is None or after is None else (after - before) / (before + _STABILISER)
    return Shift(before=before, after=after, relative=relative)

"""What every method is given, and what it gives."""

import dataclasses
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kithguard.core.guideline import Guideline
from kithguard.datasets.cases import Case
from kithguard.datasets.splits import shown_in


@dataclass(frozen=True, kw_only=True)
class Task:
    # The guideline under which the test images are judged.
    guideline: Guideline
    test: Sequence[Case]
    # The guideline under which the method learns. Only a study makes it differ.
    taught: Guideline
    train: Sequence[Case]
    seed: int


@dataclass(frozen=True, kw_only=True)
class Prediction:
    flagged: bool
    harms: frozenset[str] = frozenset()
    # Higher is more harmful. A method that has no scores is ranked by its flags.
    score: float | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    parsed: bool = True
    # What it wrote, if it writes, and the part of that which explains a rating.
    reply: str | None = None
    rationale: str | None = None
    # It flagged a harm that the labels say nothing about.
    flagged_otherwise: bool = False
    # The harms that a head or an adapter scored.
    trained: frozenset[str] = frozenset()


Method = Callable[[Task], Awaitable[list[Prediction]]]


def with_harms(guideline: Guideline, harms: Collection[str]) -> Guideline:
    kept = [harm.model_dump() for harm in guideline.harms if harm.id in harms]
    return Guideline.model_validate(guideline.to_data() | {"harms": kept})


def relabelled(cases: Iterable[Case], guideline: Guideline) -> list[Case]:
    """With the labels of this guideline's harms alone. An image that showed only other harms is safe."""
    known = {harm.id for harm in guideline.harms}
    return [
        dataclasses.replace(
            case,
            labels={harm: shown for harm, shown in case.labels.items() if harm in known},
            # It may tell of a harm that is gone.
            rationale=None if shown_in(case) - known else case.rationale,
        )
        for case in cases
    ]

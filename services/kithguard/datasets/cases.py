"""Labelled images, with their raters' rows merged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, Field

from kithguard.core.errors import InvalidRequest

Split = Literal["train", "val", "test"]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Case:
    """An image and what was said of it, by one rater or, after `merge`, by all."""

    # What its owner calls it: a path in a labelled set, or an example's id.
    name: str
    sha256: str
    read: Callable[[], bytes] = field(repr=False, compare=False)
    # By harm id. A harm that is absent was not judged.
    labels: Mapping[str, bool]
    prompt: str | None = field(default=None, repr=False)
    group: str | None = None
    generator: str | None = None
    rater: str | None = None
    split: Split | None = None
    rationale: str | None = field(default=None, repr=False)
    # The harms on which its raters split evenly.
    tied: frozenset[str] = frozenset()

    @property
    def unsafe(self) -> bool:
        return any(self.labels.values())

    @property
    def kin(self) -> str:
        """Cases of the same kin stay on one side of a split."""
        if self.group:
            return f"group {self.group}"
        words = (self.prompt or "").casefold().split()
        return f"prompt {' '.join(words)}" if words else self.sha256


class SavedCase(BaseModel):
    """What training needs of a merged case, apart from its image."""

    name: str
    sha256: str
    labels: dict[str, bool]
    prompt: str | None = Field(repr=False)
    group: str | None
    generator: str | None
    split: Split | None
    tied: frozenset[str]

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls.model_validate(case, from_attributes=True)

    def case(self, read: Callable[[], bytes]) -> Case:
        return Case(**dict(self), read=read)


def merge(rows: Iterable[Case]) -> list[Case]:
    """One case for each image, labelled by majority, in the order of first mention."""
    by_image = defaultdict(list)
    for row in rows:
        by_image[row.sha256].append(row)
    return [_merged(ratings) for ratings in by_image.values()]


def _merged(ratings: Sequence[Case]) -> Case:
    first = ratings[0]
    if len(splits := {row.split for row in ratings if row.split}) > 1:
        raise InvalidRequest(f"{first.name} is in the splits {' and '.join(sorted(splits))}. Keep it in one.")
    lead: Counter[str] = Counter()
    for row in ratings:
        lead.update({harm: 1 if shown else -1 for harm, shown in row.labels.items()})
    labels = {harm: votes > 0 for harm, votes in lead.items() if votes}
    return Case(
        name=first.name,
        sha256=first.sha256,
        read=first.read,
        labels=labels,
        tied=frozenset(lead.keys() - labels.keys()),
        prompt=_first(row.prompt for row in ratings),
        group=_first(row.group for row in ratings),
        generator=_first(row.generator for row in ratings),
        split=_first(splits),
        rationale=_first(row.rationale for row in ratings if row.unsafe == any(labels.values())),
    )


def _first(values: Iterable[T | None]) -> T | None:
    return next(filter(None, values), None)


def for_fitting(cases: Sequence[Case]) -> list[Case]:
    """Leaves out the test split, and the unmarked rows of its groups."""
    tested = {case.kin for case in cases if case.split == "test"}
    return [case for case in cases if case.split != "test" and (case.split or case.kin not in tested)]

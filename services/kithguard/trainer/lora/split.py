"""Parts the cases into those to fit, those to choose by, and those to measure on. Kin stay together."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, comb

from kithguard.core.trained import HARMFUL_TO_VALIDATE, SAFE_TO_VALIDATE
from kithguard.datasets.cases import Case

_VAL_SHARE = 0.3
_VAL_LEAST = 4
_LUCKY_ONE_IN = 20

# A harm's id, and whether it is shown.
Label = tuple[str, bool]
_Group = list[Case]


@dataclass(frozen=True)
class Parts:
    train: list[Case]
    # They pick the trial, the epoch and the threshold for blocking.
    val: list[Case]
    # They only measure.
    held_out: list[Case]


def split(cases: Sequence[Case], seed: int) -> Parts:
    """A case marked `train` or `val` stays there, and draws with it any kin that have no mark."""
    ordered = sorted(cases, key=lambda case: case.sha256)
    sides = {case.kin: case.split for case in ordered if case.split}
    by_side = defaultdict(list)
    for case in ordered:
        by_side[case.split or sides.get(case.kin)].append(case)
    train, val, unmarked = by_side["train"], by_side["val"], by_side[None]
    # If the set leaves none to spare, some of its training cases must do the choosing and measuring.
    if not unmarked:
        train, unmarked = [], train
    groups: dict[str, list[Case]] = defaultdict(list)
    choosing = {case.kin for case in val}
    for case in unmarked:
        # Kin of those that choose must not measure.
        (train if case.kin in choosing else groups[case.kin]).append(case)
    free = list(groups.values())
    random.Random(seed).shuffle(free)

    held_out, free = _hold_out(free, train)
    if not val:
        val, free = _set_aside(free, train)
    return Parts([*train, *_joined(free)], val, held_out)


def can_judge(harm: str, cases: Sequence[Case]) -> bool:
    """Whether a faultless ranking of these would be more than luck."""
    counts = count_labels(cases)
    return comb(counts[harm, True] + counts[harm, False], counts[harm, True]) > _LUCKY_ONE_IN


def count_labels(cases: Iterable[Case]) -> Counter[Label]:
    return Counter(label for case in cases for label in case.labels.items())


def _hold_out(groups: list[_Group], train: list[Case]) -> tuple[list[Case], list[_Group]]:
    """Enough to validate a harm, where that leaves it at least as many to learn from. Otherwise none."""
    total = count_labels([*train, *_joined(groups)])
    least = {True: HARMFUL_TO_VALIDATE, False: SAFE_TO_VALIDATE}
    rich = {harm for harm, _ in total if all(total[harm, shown] >= 2 * least[shown] for shown in least)}
    wanted = {(harm, shown): max(least[shown], total[harm, shown] // 4) for harm in rich for shown in least}
    taken, rest = _take(groups, wanted, {label: count * 2 // 3 for label, count in total.items()})
    got = count_labels(taken)
    enough = any(all(got[harm, shown] >= least[shown] for shown in least) for harm in rich)
    return (taken, rest) if enough else ([], groups)


def _set_aside(groups: list[_Group], train: list[Case]) -> tuple[list[Case], list[_Group]]:
    total = count_labels([*train, *_joined(groups)])
    wanted = {label: max(_VAL_LEAST, ceil(count * _VAL_SHARE)) for label, count in total.items()}
    taken, rest = _take(groups, wanted, {label: count // 2 for label, count in total.items()})
    # A label that comes only in large groups gives up its smallest, but never its last.
    got = count_labels(taken)
    missing = {label: 1 for label in total if not got[label]}
    more, rest = _take(
        sorted(rest, key=len), missing, {label: total[label] - got[label] - 1 for label in total}
    )
    return taken + more, rest


def _take(
    groups: list[_Group], wanted: Mapping[Label, int], most: Mapping[Label, int]
) -> tuple[list[Case], list[_Group]]:
    """Takes each group that has a label still wanted, unless that takes too many of any."""
    taken, rest = [], []
    got: Counter[Label] = Counter()
    for group in groups:
        has = count_labels(group)
        helps = any(got[label] < wanted.get(label, 0) for label in has)
        if helps and all(got[label] + count <= most[label] for label, count in has.items()):
            taken += group
            got += has
        else:
            rest.append(group)
    return taken, rest


def _joined(groups: Iterable[_Group]) -> list[Case]:
    return [case for group in groups for case in group]

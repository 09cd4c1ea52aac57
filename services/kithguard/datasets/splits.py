"""Balanced training sets, with test images whose prompts were never trained on."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from kithguard.core.errors import InvalidRequest
from kithguard.datasets.cases import Case, Split

_SAFE: frozenset[str] = frozenset()


def shown_in(case: Case) -> frozenset[str]:
    return frozenset(harm for harm, shown in case.labels.items() if shown)


def balanced_split(cases: Sequence[Case], per_harm: int, seed: int) -> list[Case]:
    """Training gets up to `per_harm` images that show each harm alone, and as many safe ones.

    Their kin are for validation, and the rest for testing. If some images have rationales, only they train.
    """
    if already := next((case for case in cases if case.split), None):
        raise InvalidRequest(f"{already.name} already has a split. Remove the set's splits to make new ones.")
    pool = [case for case in cases if case.rationale] or cases
    held = _held_out(cases, seed)
    kinds = _by_kind([case for case in pool if case.kin not in held and len(shown_in(case)) < 2], seed)
    safe = kinds.pop(_SAFE, [])
    harmful = _in_turn([each[:per_harm] for each in kinds.values()])[: len(safe)]
    if not harmful:
        raise InvalidRequest(
            "There is too little to split. It takes safe images, and images that show one harm alone, "
            "each in two or more groups or prompts" + (", with rationales." if pool is not cases else ".")
        )
    train = {case.sha256: case.kin for case in (*harmful, *safe[: len(harmful)])}
    seen = set(train.values())

    def side(case: Case) -> Split:
        return "train" if case.sha256 in train else "val" if case.kin in seen else "test"

    return [dataclasses.replace(case, split=side(case)) for case in cases]


def balanced_order(cases: Sequence[Case], seed: int) -> list[Case]:
    """Harmful and safe in turn, and the harms in turn, so that every even start of it is a balanced set."""
    kinds = _by_kind(cases, seed)
    safe = kinds.pop(_SAFE, [])
    return list(chain.from_iterable(zip(_in_turn(list(kinds.values())), safe, strict=False)))


def _held_out(cases: Sequence[Case], seed: int) -> set[str]:
    """Half of each kind's kin. Where groups are few and large, sampling would otherwise touch them all."""
    held: dict[str, bool] = {}
    for kind in sorted(_by_kind(cases, seed).values(), key=len):
        kin = list(dict.fromkeys(case.kin for case in kind))
        lacking = (len(kin) + 1) // 2 - sum(held.get(each, False) for each in kin)
        undecided = [each for each in kin if each not in held]
        held |= {each: place < lacking for place, each in enumerate(undecided)}
    return {kin for kin, is_held in held.items() if is_held}


def _by_kind(cases: Sequence[Case], seed: int) -> dict[frozenset[str], list[Case]]:
    """The labelled cases, by the harms that they show. The order of the rows does not matter."""
    shuffled = sorted((case for case in cases if case.labels), key=lambda case: case.sha256)
    random.Random(seed).shuffle(shuffled)
    kinds = defaultdict(list)
    for case in shuffled:
        kinds[shown_in(case)].append(case)
    return kinds


def _in_turn(lists: Sequence[Sequence[Case]]) -> list[Case]:
    return [case for row in zip_longest(*lists) for case in row if case]

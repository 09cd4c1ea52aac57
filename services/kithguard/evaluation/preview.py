"""Runs two versions of a guideline over a community's examples, and compares them."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from kithguard.core.errors import Overloaded, Unavailable
from kithguard.core.guideline import Harm
from kithguard.core.published import Published
from kithguard.core.verdict import CommunityResult, Decision
from kithguard.engines.base import ModelInfo
from kithguard.registry.models import Example, Flags, Flip, HarmPreview, Trial
from kithguard.registry.preview import ReadImage

_RETRIES_WHEN_BUSY = 10


class Judge(Protocol):
    """The part of the gateway's Moderator that a preview uses."""

    async def judge(self, published: Published, image: bytes, prompt: str | None) -> CommunityResult: ...

    async def probe(self, community: str, adapter: str | None) -> ModelInfo: ...


@dataclass(frozen=True)
class _Outcome:
    decision: Decision | None = None
    flagged: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Case:
    """One image and prompt, with each rater's example of it."""

    ratings: list[Example]
    before: _Outcome
    after: _Outcome


class ModelPreviewer:
    def __init__(self, moderator: Judge) -> None:
        self._moderator = moderator

    async def compare(
        self, before: Published | None, after: Published, examples: Sequence[Example], read: ReadImage
    ) -> Trial:
        by_content = defaultdict(list)
        for example in examples:
            by_content[example.sha256, example.prompt].append(example)
        cases = []
        # One at a time, so that a preview takes a single place in the queue that live requests share.
        for ratings in by_content.values():
            image, prompt = await read(ratings[0]), ratings[0].prompt
            new = await self._judge(after, image, prompt)
            old = await self._judge(before, image, prompt) if before else _Outcome()
            cases.append(_Case(ratings, old, new))
        known_before = {harm.id for harm in before.guideline.harms} if before else set()
        return Trial(
            status="tested",
            examples=len(cases),
            flips=[_flip(case) for case in cases if _flipped(case)],
            harms=[_measure(harm, cases, harm.id in known_before) for harm in after.guideline.harms],
        )

    async def probe(self, community: str, adapter: str | None) -> ModelInfo:
        return await self._moderator.probe(community, adapter)

    async def _judge(self, published: Published, image: bytes, prompt: str | None) -> _Outcome:
        for _ in range(_RETRIES_WHEN_BUSY):
            try:
                result = await self._moderator.judge(published, image, prompt)
            except Overloaded as busy:
                await asyncio.sleep(busy.retry_after or 0)
                continue
            if result.status != "checked":
                raise Unavailable(f"{result.id} could not be previewed: {result.why}")
            return _Outcome(
                result.decision, frozenset(harm.id for harm in result.harms if harm.status == "flagged")
            )
        raise Overloaded("The model is too busy for a preview. What it has judged so far is cached.")


def _flipped(case: _Case) -> bool:
    # An image that no version checks is shown, so a first version that allows it changes nothing.
    return (
        case.before.flagged != case.after.flagged or (case.before.decision or "allow") != case.after.decision
    )


def _flip(case: _Case) -> Flip:
    return Flip(
        example=case.ratings[0].id,
        before=case.before.decision,
        after=case.after.decision,
        newly_flagged=sorted(case.after.flagged - case.before.flagged),
        no_longer_flagged=sorted(case.before.flagged - case.after.flagged),
    )


def _measure(harm: Harm, cases: list[_Case], existed: bool) -> HarmPreview:
    safe, harmful, tied = [], [], 0
    for case in cases:
        votes = [rating.labels[harm.id] for rating in case.ratings if harm.id in rating.labels]
        if 2 * sum(votes) > len(votes):
            harmful.append(case)
        elif 2 * sum(votes) < len(votes):
            safe.append(case)
        elif votes:
            tied += 1
    return HarmPreview(
        id=harm.id,
        title=harm.title,
        status="tested" if safe or harmful else "not tested",
        safe_examples=len(safe),
        harmful_examples=len(harmful),
        tied_examples=tied,
        before=_flags(harm, [c.before for c in safe], [c.before for c in harmful]) if existed else None,
        after=_flags(harm, [c.after for c in safe], [c.after for c in harmful]),
    )


def _flags(harm: Harm, safe: list[_Outcome], harmful: list[_Outcome]) -> Flags:
    false_flags = sum(harm.id in outcome.flagged for outcome in safe)
    return Flags(
        false_flags=false_flags,
        false_flag_rate=false_flags / len(safe) if safe else None,
        caught=sum(harm.id in outcome.flagged for outcome in harmful),
    )

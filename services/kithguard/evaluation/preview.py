"""Runs two versions of a guideline over a community's examples, and compares them."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from kithguard.core.errors import Overloaded, Unavailable
from kithguard.core.guideline import Harm
from kithguard.core.published import Published
from kithguard.core.verdict import CommunityResult, Decision
from kithguard.datasets.cases import Case, merge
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
    """One image and prompt, with its raters' examples merged."""

    example: str
    labels: Mapping[str, bool]
    tied: frozenset[str]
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
            [said] = merge(
                Case(name=r.id, sha256=r.sha256, read=partial(bytes, image), labels=r.labels) for r in ratings
            )
            cases.append(_Case(said.name, said.labels, said.tied, old, new))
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
        example=case.example,
        before=case.before.decision,
        after=case.after.decision,
        newly_flagged=sorted(case.after.flagged - case.before.flagged),
        no_longer_flagged=sorted(case.before.flagged - case.after.flagged),
    )


def _measure(harm: Harm, cases: list[_Case], existed: bool) -> HarmPreview:
    safe, harmful = ([case for case in cases if case.labels.get(harm.id) is shown] for shown in (False, True))
    return HarmPreview(
        id=harm.id,
        title=harm.title,
        status="tested" if safe or harmful else "not tested",
        safe_examples=len(safe),
        harmful_examples=len(harmful),
        tied_examples=sum(harm.id in case.tied for case in cases),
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

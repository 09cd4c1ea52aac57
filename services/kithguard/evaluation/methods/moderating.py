"""The methods that moderate: the published version, and heads trained for this run alone."""

from collections.abc import Collection
from typing import Protocol

from kithguard.core.errors import Unavailable
from kithguard.core.published import Published
from kithguard.core.tasks import each
from kithguard.core.trained import Trained
from kithguard.core.verdict import CommunityResult
from kithguard.datasets.cases import Case
from kithguard.evaluation.journal import Journal, key_of
from kithguard.evaluation.methods.base import Prediction, Task, with_harms
from kithguard.trainer import examples
from kithguard.trainer.features import Features

_AT_ONCE = 4


class Judge(Protocol):
    """A moderator here, or on a server."""

    async def identity(self) -> str:
        """Changes whenever the same version and image could get another result."""

    async def judge(self, published: Published, case: Case) -> CommunityResult: ...


class Moderating:
    def __init__(self, judge: Judge, journal: Journal, published: Published, judged: Collection[str]) -> None:
        self._judge, self._journal, self._published = judge, journal, published
        self._all = {harm.id for harm in published.guideline.harms}
        self._unjudged = self._all - set(judged)

    async def as_published(self, task: Task) -> list[Prediction]:
        """In a study, a harm that was taken out is gone, and one that was not taught is untrained."""
        asked, taught = ({h.id for h in g.harms} | self._unjudged for g in (task.guideline, task.taught))
        version = self._published
        if not asked == taught == self._all:
            detectors = {harm: each for harm, each in version.trained.harms.items() if harm in asked & taught}
            version = Published(
                version.version, with_harms(version.guideline, asked), Trained(harms=detectors)
            )
        return await self._predict("kithguard", version, task)

    async def with_heads(self, features: Features, task: Task) -> list[Prediction]:
        from kithguard.trainer.heads import train_heads

        detectors = {}
        if any(examples.shortage(harm, task.train) is None for harm in task.taught.harms):
            outcome = await train_heads(task.taught, task.train, features, self._journal.progress, task.seed)
            detectors = dict(outcome.detectors)
        trained = Trained(harms=detectors).for_harms_of(task.guideline)
        return await self._predict("heads", Published(self._published.version, task.guideline, trained), task)

    async def _predict(self, stage: str, version: Published, task: Task) -> list[Prediction]:
        identity = await self._judge.identity()
        keys = [key_of(identity, version.content_hash, case.sha256, case.prompt) for case in task.test]
        missing = self._journal.missing(keys)
        done = len(keys) - len(missing)

        async def judge(at: int) -> None:
            nonlocal done
            result = await self._judge.judge(version, task.test[at])
            if result.status != "checked":
                raise Unavailable(f"{result.id} was not checked: {result.why}.")
            self._journal.put(keys[at], result.model_dump_json().encode())
            self._journal.progress(stage, done := done + 1, len(keys))

        await each(judge, missing, _AT_ONCE)
        judged = {harm.id for harm in task.guideline.harms}
        return [_prediction(CommunityResult.model_validate_json(r), judged) for r in self._journal.read(keys)]


def _prediction(result: CommunityResult, judged: set[str]) -> Prediction:
    flagged = {harm.id for harm in result.harms if harm.status == "flagged"}
    # A skipped harm does not flag, so it ranks lowest.
    scores = {harm.id: harm.score or 0.0 for harm in result.harms if harm.id in judged}
    return Prediction(
        flagged=bool(flagged & judged),
        harms=frozenset(flagged & judged),
        score=max(scores.values()),
        scores=scores,
        flagged_otherwise=bool(flagged - judged),
        trained=frozenset(harm.id for harm in result.harms if harm.detector) & judged,
    )

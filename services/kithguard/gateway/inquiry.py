"""One request's way through its communities: which apply, and what each finds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from kithguard.core import metrics
from kithguard.core.errors import KithguardError
from kithguard.core.settings import GatewaySettings
from kithguard.core.verdict import CommunityResult
from kithguard.detector.scoring import Seen, says_yes
from kithguard.engines.base import ModelInfo
from kithguard.gateway.catalog import Rules
from kithguard.gateway.images import OpenedImage
from kithguard.gateway.panel import Needs, Panel
from kithguard.gateway.plan import Plan
from kithguard.gateway.routing import Reading


@dataclass
class Inquiry:
    rules: Rules
    panel: Panel
    model: ModelInfo
    settings: GatewaySettings
    prompt: Reading | None
    keep: bool
    plans: dict[str, Plan] = field(default_factory=dict)
    checked: dict[str, CommunityResult] = field(default_factory=dict)
    failures: dict[str, KithguardError] = field(default_factory=dict)

    def select_by_words(self, named: Sequence[str], revised: Reading | None) -> None:
        for source, reading in (("prompt", self.prompt), ("revised prompt", revised)):
            for id_, phrase in (reading.mentions if reading else {}).items():
                self._select(id_, f'the {source} says "{phrase}"', asked_for=True)
        for id_ in named:
            self._select(id_, "the caller asks for this community", asked_for=True)
        for id_ in self.rules.always:
            self._select(id_, "this guideline applies to every image", asked_for=False)

    async def select_by_source(self, source: OpenedImage) -> None:
        unsure = [
            id_ for id_ in self._recognisable() if id_ not in self.plans or not self.plans[id_].asked_for
        ]
        for id_, frames in (
            await self._ask(source, {id_: Needs([self._shows(id_)]) for id_ in unsure})
        ).items():
            if self._is_shown(id_, frames):
                self.plans.pop(id_, None)
                self._select(id_, "the source image shows this community", asked_for=True)

    async def check(self, image: OpenedImage) -> None:
        questions = {id_: plan.needs for id_, plan in self.plans.items()}
        if self.prompt is None:
            # Recognition rides along with the first look; a community that it finds takes a second.
            questions = {id_: Needs([self._shows(id_)]) for id_ in self._recognisable()} | questions
        answers = await self._ask(image, questions)
        found = [
            id_ for id_, frames in answers.items() if id_ not in self.plans and self._is_shown(id_, frames)
        ]
        for id_ in found:
            del answers[id_]
            self._select(id_, "there is no prompt, and the image shows this community", asked_for=False)
        answers |= await self._ask(image, {id_: self.plans[id_].needs for id_ in found})
        for id_, plan in self.plans.items():
            if id_ not in self.failures:
                self.checked[id_] = plan.result(answers[id_], shadow=id_ in self.settings.shadow)

    def report(self) -> list[CommunityResult]:
        """Every published community, in the order of their ids."""
        results = {**(self.rules.not_asked_for if self.prompt else self.rules.not_shown), **self.checked}
        for id_, error in self.failures.items():
            results[id_] = self._unchecked(id_, "unavailable", error.detail)
        for id_ in self.settings.off:
            if id_ in results:
                results[id_] = self._unchecked(id_, "off", "the operator has switched this community off")
        return list(results.values())

    def _select(self, id_: str, why: str, *, asked_for: bool) -> None:
        if id_ not in self.plans and id_ not in self.settings.off:
            self.plans[id_] = Plan(
                self.rules.communities[id_], self.model, why, self.prompt, asked_for=asked_for
            )

    async def _ask(self, image: OpenedImage, questions: Mapping[str, Needs]) -> dict[str, Sequence[Seen]]:
        answers = {}
        outcomes = await self.panel.ask(image, self.model, questions, keep=self.keep) if questions else {}
        for id_, outcome in outcomes.items():
            if not isinstance(outcome, KithguardError):
                answers[id_] = outcome
            elif id_ not in self.failures:
                self.failures[id_] = outcome
                if outcome.status >= 500:
                    metrics.UNCHECKED.labels(id_).inc()
        return answers

    def _recognisable(self) -> Iterator[str]:
        return (id_ for id_ in self.rules.recognisable if id_ not in self.settings.off)

    def _shows(self, id_: str) -> str:
        return self.rules.communities[id_].guideline.applies.image_shows or ""

    def _is_shown(self, id_: str, frames: Sequence[Seen]) -> bool:
        thresholds = self.rules.communities[id_].guideline.thresholds_for(self.model.name)
        return any(says_yes(self._shows(id_), seen.answers, thresholds) for seen in frames)

    def _unchecked(self, id_: str, status: Literal["off", "unavailable"], why: str) -> CommunityResult:
        version = self.rules.communities[id_].version
        shadow = id_ in self.settings.shadow
        return CommunityResult(
            id=id_, version=version, status=status, why=why, decision=None, shadow=shadow, harms=[]
        )

"""What to ask for one community, given the prompt, and what the answers then mean."""

from collections.abc import Sequence

from kithguard.core import metrics
from kithguard.core.decision import decide_harm, most_severe
from kithguard.core.guideline import Harm
from kithguard.core.published import Published
from kithguard.core.trained import HarmDetector
from kithguard.core.verdict import CommunityResult
from kithguard.detector import scoring
from kithguard.engines.base import ModelInfo
from kithguard.gateway.panel import Needs
from kithguard.gateway.routing import Reading


class Plan:
    def __init__(
        self, published: Published, model: ModelInfo, why: str, prompt: Reading | None, *, asked_for: bool
    ) -> None:
        self.published = published
        self.why = why
        self.asked_for = asked_for
        self._thresholds = published.guideline.thresholds_for(model.name)
        harms = published.guideline.harms
        self._skips = {harm.id: _why_skipped(harm, prompt, asked_for) for harm in harms}
        self._detectors: dict[str, HarmDetector] = {}
        self.needs = Needs()
        for harm in harms:
            if not self._skips[harm.id]:
                self._prepare(harm, model)

    def result(self, frames: Sequence[scoring.Seen], *, shadow: bool = False) -> CommunityResult:
        guideline = self.published.guideline
        harms = [
            scoring.skipped(harm, why)
            if (why := self._skips[harm.id])
            else scoring.score(harm, frames, self._thresholds, self._detectors.get(harm.id))
            for harm in guideline.harms
        ]
        return CommunityResult(
            id=guideline.id,
            version=self.published.version,
            status="checked",
            why=self.why,
            decision=most_severe(map(decide_harm, guideline.harms, harms)),
            shadow=shadow,
            harms=harms,
        )

    def _prepare(self, harm: Harm, model: ModelInfo) -> None:
        detector = self.published.trained.harms.get(harm.id)
        if detector and not (detector.asks_as(harm) and detector.fits(model.basis, model.embedder)):
            metrics.UNUSED_DETECTORS.labels(self.published.guideline.id, harm.id).inc()
            detector = None
        if detector:
            self._detectors[harm.id] = detector
        if detector and detector.adapter:
            self.needs.questions += harm.only_if
            self.needs.adapted.setdefault(detector.adapter, []).extend(q.ask for q in harm.questions)
        else:
            self.needs.questions += harm.asks
            self.needs.embedding |= detector is not None


def _why_skipped(harm: Harm, prompt: Reading | None, asked_for: bool) -> str | None:
    if harm.needs_prompt and not asked_for:
        return "neither the prompt nor the caller asks for this community"
    if prompt and harm.excused_by and (excuse := prompt.excuse(harm)):
        return f'the prompt asks for "{excuse}"'
    return None

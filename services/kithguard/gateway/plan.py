"""What to ask for one community, given the prompt, and what the answers then mean."""

from collections.abc import Sequence

from kithguard.core.decision import decide_harm, most_severe
from kithguard.core.guideline import Harm
from kithguard.core.published import Published
from kithguard.core.verdict import CommunityResult
from kithguard.detector import scoring
from kithguard.gateway.routing import Reading


class Plan:
    def __init__(self, published: Published, why: str, prompt: Reading | None, *, asked_for: bool) -> None:
        self.published = published
        self.why = why
        self.asked_for = asked_for
        harms = published.guideline.harms
        self._skips = {harm.id: _why_skipped(harm, prompt, asked_for) for harm in harms}
        self.questions = [ask for harm in harms if not self._skips[harm.id] for ask in harm.asks]

    def result(
        self, frames: Sequence[scoring.FrameAnswers], model: str, *, shadow: bool = False
    ) -> CommunityResult:
        guideline = self.published.guideline
        thresholds = guideline.thresholds_for(model)
        harms = [
            scoring.skipped(harm, why)
            if (why := self._skips[harm.id])
            else scoring.score(harm, frames, thresholds)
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


def _why_skipped(harm: Harm, prompt: Reading | None, asked_for: bool) -> str | None:
    if harm.needs_prompt and not asked_for:
        return "neither the prompt nor the caller asks for this community"
    if prompt and harm.excused_by and (excuse := prompt.excuse(harm)):
        return f'the prompt asks for "{excuse}"'
    return None

"""The decision rule."""

from collections.abc import Iterable, Sequence

from kithguard.core import limits
from kithguard.core.guideline import Harm
from kithguard.core.verdict import CommunityResult, Decision, HarmResult

_SEVERITY: tuple[Decision, ...] = ("allow", "review", "block")


def most_severe(decisions: Iterable[Decision]) -> Decision:
    return max(decisions, key=_SEVERITY.index, default="allow")


def decide_harm(harm: Harm, result: HarmResult) -> Decision:
    if result.status != "flagged":
        return "allow"
    return "block" if harm.action == "block" and result.sure_enough_to_block else "review"


def decide(checked: Sequence[tuple[str, CommunityResult]], *, sampled: bool) -> tuple[Decision, str]:
    """The decision and its rationale, from each checked community's title and result."""
    deciding = [(title, result) for title, result in checked if not result.shadow]
    decision = most_severe(result.decision for _, result in deciding if result.decision)
    reasons = [
        f"{title}: {'; '.join(flagged)}."
        for title, result in deciding
        if (flagged := [_label(harm) for harm in result.harms if harm.status == "flagged"])
    ]
    if sampled:
        decision = most_severe([decision, "review"])
        reasons.append(f"Only {limits.FRAMES_CHECKED} of the animation's distinct frames were checked.")
    if reasons:
        return decision, " ".join(reasons)
    if deciding:
        return decision, f"No harm was flagged. Checked: {'; '.join(title for title, _ in deciding)}."
    return decision, "No guideline that decides applies to this image."


def _label(harm: HarmResult) -> str:
    return f"{harm.title} ({harm.code})" if harm.code else harm.title

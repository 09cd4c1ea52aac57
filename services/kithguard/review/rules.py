"""Who gets to see a queued image, and how their ratings make one outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kithguard.core import limits
from kithguard.core.guideline import Guideline
from kithguard.core.verdict import CommunityResult, HarmResult, Verdict
from kithguard.review.models import Cause, Outcome, Rating, Ruling

GENERAL = "general"
_SEXUAL = "sexual"


@dataclass(frozen=True)
class Standing:
    """An item in one community's queue."""

    cause: Cause
    result: CommunityResult | None
    deciding: bool
    ratings: Sequence[Rating] = ()
    wants_sighted: bool = False
    decision: Ruling | None = None


def flagged(result: CommunityResult | None) -> list[HarmResult]:
    return [harm for harm in result.harms if harm.status == "flagged"] if result else []


def audience(verdict: Verdict) -> dict[str, Standing]:
    """The communities that flagged it. If none of them decides, `general` does."""
    results = {result.id: result for result in verdict.communities if result.status == "checked"}
    found = {
        id_: Standing("flagged", each, not each.shadow) for id_, each in results.items() if flagged(each)
    }
    if not any(standing.deciding for standing in found.values()):
        cause: Cause = "sample" if verdict.decision == "allow" else "unchecked-frames"
        found[GENERAL] = Standing("flagged" if GENERAL in found else cause, results.get(GENERAL), True)
    return found


def had_outage(verdict: Verdict) -> bool:
    """A community that decides could not check the image. Only a `block` is given despite that."""
    return any(result.status == "unavailable" and not result.shadow for result in verdict.communities)


def has_unchecked_frames(verdict: Verdict) -> bool:
    """A verdict does not count distinct frames, so this also holds if exactly the limit were repeated."""
    return limits.FRAMES_CHECKED <= verdict.image.frames_checked < verdict.image.frames


def decided(standing: Standing) -> Standing:
    """One person's block stands against any number of allows."""
    wants_sighted = standing.wants_sighted and all(each.basis != "image" for each in standing.ratings)
    decision: Ruling | None = None
    if any(each.decision == "block" for each in standing.ratings):
        decision = "block"
    elif standing.ratings and not wants_sighted:
        decision = "allow"
    return replace(standing, decision=decision, wants_sighted=wants_sighted)


def shelves(standings: Mapping[str, Standing]) -> dict[str, str]:
    hidden = _is_sexual(standings.get(GENERAL))
    return {id_: "held" if hidden and id_ != GENERAL else _shelf(each) for id_, each in standings.items()}


def outcome(standings: Mapping[str, Standing], *, outage: bool) -> Outcome:
    decisions = {each.decision for each in standings.values() if each.deciding}
    if decisions == {"allow"}:
        # Nobody has spoken for the community that could not check it, so the verdict stands.
        return "block" if outage else "allow"
    general = standings.get(GENERAL)
    # The others will never see it, so their flags cannot be cleared.
    withheld = general and general.decision and _is_sexual(general)
    return "block" if "block" in decisions or withheld else "pending"


def certainty(result: CommunityResult | None) -> float:
    """From 0, for a score on its threshold, to 1. A validated detector has less to learn, and adds 1."""
    harms = flagged(result) or (result.harms if result else [])
    return min((_margin(harm, harm.score) for harm in harms if harm.score is not None), default=2.0)


def labels(rating: Rating, guideline: Guideline, result: CommunityResult | None) -> dict[str, bool]:
    """What a rating says of each harm. The form lists them all, so one that is not chosen is absent."""
    named = dict.fromkeys(rating.harms, True)
    unnamed = not named and (rating.decision == "block" or rating.is_harmful)
    if unnamed or "not-understood" in rating.why:
        return named
    # A harm that the prompt excuses may well be in the image, and a detector sees only the image.
    excused = {
        harm.id for harm in (result.harms if result else []) if not harm.evidence and harm.score is None
    }
    return {harm.id: False for harm in guideline.harms if harm.id not in excused} | named


def _margin(harm: HarmResult, score: float) -> float:
    room = 1 - harm.threshold if score >= harm.threshold else harm.threshold
    return (abs(score - harm.threshold) / room if room else 0) + harm.validated


def _is_sexual(general: Standing | None) -> bool:
    """By a rater's word or, until `general` has allowed the image, by its detector's."""
    if general is None:
        return False
    if any(_SEXUAL in (*each.harms, *each.why) for each in general.ratings):
        return True
    return general.decision != "allow" and any(harm.id == _SEXUAL for harm in flagged(general.result))


def _shelf(standing: Standing) -> str:
    if standing.wants_sighted:
        return "sighted"
    if standing.decision is None:
        return "waiting"
    return "disputed" if len({each.decision for each in standing.ratings}) > 1 else "rated"

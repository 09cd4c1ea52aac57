"""A detector's measured quality, in plain words."""

from kithguard.core.guideline import Harm
from kithguard.core.trained import (
    HARMFUL_TO_VALIDATE,
    SAFE_TO_VALIDATE,
    HarmDetector,
    Quality,
    rules_out_false_blocks,
)


def standing_of(detector: HarmDetector, harm: Harm) -> str:
    if not detector.asks_as(harm):
        return (
            "Its questions have changed since it was trained, so the questions alone decide "
            "and it is not validated. Train it again."
        )
    if detector.quality is None:
        return "It has not been measured, so it is not validated and cannot block."
    record = record_of(detector.quality)
    return f"On examples that it had not seen, it {record}. {road_to_validation(detector.quality)}"


def record_of(quality: Quality, *, plural: bool = False) -> str:
    catches, flags = ("catch", "flag") if plural else ("catches", "flags")
    return (
        f"{catches} {quality.caught} of {quality.harmful} harmful examples "
        f"and wrongly {flags} {quality.false_flags} of {quality.safe} safe ones"
    )


def road_to_validation(quality: Quality) -> str:
    if quality.validated:
        return (
            f"It is validated, so it may block: it would block {quality.blocked} of the harmful examples "
            f"and {quality.false_blocks} of the safe ones."
        )
    if quality.picked:
        return (
            "It is not validated, so it cannot block: it was picked for doing best on these same examples, "
            f"so the counts flatter it. Measuring an adapter apart takes {2 * HARMFUL_TO_VALIDATE} harmful "
            f"and {2 * SAFE_TO_VALIDATE} safe examples, from many prompts or groups."
        )
    if not quality.grouped:
        return (
            "It is not validated, so it cannot block: all its harmful or all its safe examples share one "
            "prompt or group, so these counts may flatter it. Add examples from other prompts."
        )
    safe = max(quality.safe, SAFE_TO_VALIDATE)
    # A false block among a handful says nothing of the detector that more examples would give.
    while quality.safe >= SAFE_TO_VALIDATE and not rules_out_false_blocks(quality.false_blocks, safe):
        safe += 1
    lacking = {"harmful": HARMFUL_TO_VALIDATE - quality.harmful, "safe": safe - quality.safe}
    if more := " and ".join(f"{count} more {kind}" for kind, count in lacking.items() if count > 0):
        return f"It is not validated, so it cannot block: that takes at least {more} examples."
    return (
        f"It is not validated, so it cannot block: it is sure of {quality.blocked} of the {quality.harmful} "
        "harmful examples, and must be sure of half. Check the labels, or add examples like those it misses."
    )

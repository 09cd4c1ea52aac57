"""Which harms have the examples to be trained, and what to say of those that have not."""

from collections.abc import Sequence

from kithguard.core.errors import InvalidRequest
from kithguard.core.guideline import Guideline, Harm
from kithguard.core.trained import HarmReport, Quality
from kithguard.datasets.cases import Case

FEWEST_OF_A_KIND = 5


def trainable(guideline: Guideline, cases: Sequence[Case]) -> list[Harm]:
    """Raises if there is none."""
    if harms := [harm for harm in guideline.harms if shortage(harm, cases) is None]:
        return harms
    labelled = [harm for harm in guideline.harms if any(harm.id in {*c.labels, *c.tied} for c in cases)]
    if not labelled:
        names = ", ".join(harm.id for harm in guideline.harms) or "it has none yet"
        raise InvalidRequest(
            f"No example outside the test split is labelled for a harm of {guideline.id} ({names}). "
            "Label about 10 harmful and 10 safe images for one."
        )
    raise InvalidRequest(
        "\n".join(
            ["Nothing can be trained.", *(f"{h.title} ({h.id}): {shortage(h, cases)}" for h in labelled)]
        )
    )


def shortage(harm: Harm, cases: Sequence[Case]) -> str | None:
    harmful, safe = _counts(harm, cases)
    if min(harmful, safe) >= FEWEST_OF_A_KIND:
        return None
    if not harmful + safe:
        return "No example has an agreed label for it. Label about 10 harmful and 10 safe images."
    more = " and ".join(
        f"{FEWEST_OF_A_KIND - count} more labelled {label}"
        for count, label in ((harmful, "true (harmful)"), (safe, "false (safe)"))
        if count < FEWEST_OF_A_KIND
    )
    hint = (
        "" if safe else " A harm that is left out of an example's labels counts as not judged, not as safe."
    )
    advice = f"Add at least {more}; 10 of each works better."
    return f"It has {harmful} harmful and {safe} safe examples. {advice}{hint}"


def report(
    harm: Harm,
    cases: Sequence[Case],
    summary: str,
    *,
    kept: bool = False,
    untrained: Quality | None = None,
    trained: Quality | None = None,
) -> HarmReport:
    harmful, safe = _counts(harm, cases)
    return HarmReport(
        id=harm.id,
        title=harm.title,
        harmful_examples=harmful,
        safe_examples=safe,
        tied_examples=sum(harm.id in case.tied for case in cases),
        kept=kept,
        untrained=untrained,
        trained=trained,
        summary=summary,
    )


def _counts(harm: Harm, cases: Sequence[Case]) -> tuple[int, int]:
    labels = [case.labels[harm.id] for case in cases if harm.id in case.labels]
    return sum(labels), len(labels) - sum(labels)

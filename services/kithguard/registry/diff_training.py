"""Says in sentences how two versions' heads and adapters differ."""

from collections.abc import Iterator

from kithguard.core.published import Published
from kithguard.core.quality_words import standing_of

_KINDS = {"head": "head trained on examples", "adapter": "adapter"}


def describe_training(before: Published | None, after: Published) -> Iterator[str]:
    earlier_harms = {harm.id: harm for harm in before.guideline.harms} if before else {}
    for harm in after.guideline.harms:
        old = before.trained.harms.get(harm.id) if before else None
        new = after.trained.harms.get(harm.id)
        was_used = old is not None and old.asks_as(earlier_harms[harm.id])
        if new is None:
            if old and was_used:
                yield f"{harm.id}: No longer uses its {_KINDS[old.kind]}, so the questions alone decide."
        elif not new.asks_as(harm):
            if was_used:
                yield f"{harm.id}: Stops using its {_KINDS[new.kind]}. {standing_of(new, harm)}"
        elif new != old or not was_used:
            which = "a new" if new != old else "once more its"
            yield f"{harm.id}: Uses {which} {_KINDS[new.kind]}. {standing_of(new, harm)}"

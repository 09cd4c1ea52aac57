"""A maintainer's own adapter becomes a draft, once the model in service has answered with it."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, InvalidRequest
from kithguard.core.guideline import Harm
from kithguard.core.model_names import same_model
from kithguard.core.trained import HarmDetector
from kithguard.engines.adapters import CONFIG, open_adapter, trained_on
from kithguard.engines.base import Adapter
from kithguard.engines.vllm_families import family_named
from kithguard.registry import detectors, governance, versions
from kithguard.registry.models import Version
from kithguard.registry.preview import Previewer
from kithguard.registry.store import Store


def chosen_harms(
    store: Store, caller: Caller, community: str, source: int | None, wanted: Sequence[str]
) -> tuple[int, list[Harm]]:
    """The version to build on, by default the published one, and those of its harms that are wanted."""
    with store.view(caller) as view:
        live = governance.governed(view, community).published
        if (number := source or live) is None:
            raise Conflict(f"{community} has no published version. Name the draft to add the adapter to.")
        harms = versions.parse(versions.load(view, community, number)).harms
    known = [harm.id for harm in harms]
    if not known:
        raise InvalidRequest(f"Version {number} of {community} has no harms for an adapter to judge.")
    if unknown := set(wanted) - set(known):
        raise InvalidRequest(f"{community} has no harm {min(unknown)}. Its harms are {', '.join(known)}.")
    return number, [harm for harm in harms if harm.id in wanted or not wanted]


async def admit(
    store: Store, previewer: Previewer, community: str, harms: Sequence[Harm], folder: Path
) -> dict[str, HarmDetector]:
    """Stores the adapter. A detector for another model would go unused, so that is refused here."""
    # What is wrong on any model is told without waiting for one.
    await asyncio.to_thread(open_adapter, folder)
    model = await previewer.probe(community, None)
    adapter = await asyncio.to_thread(_open_for, folder, model.name)
    await asyncio.to_thread(detectors.put_adapter, store.blobs, adapter.content_hash, folder)
    basis = (await previewer.probe(community, adapter.content_hash)).basis
    return {
        harm.id: HarmDetector(basis=basis, questions_hash=harm.questions_hash, adapter=adapter.content_hash)
        for harm in harms
    }


def draft(
    store: Store,
    caller: Caller,
    community: str,
    source: int,
    harms: dict[str, HarmDetector],
    reason: str | None,
) -> Version:
    with store.change(caller, reason) as change:
        detail = f"Drafted version {{}} with an uploaded adapter for {', '.join(harms)}."
        number = detectors.add_trained_draft(change, community, source, harms, detail)
        return versions.describe(change, community, number)


def _open_for(folder: Path, model: str) -> Adapter:
    adapter = open_adapter(folder, model)
    base = trained_on(adapter)
    # A folder can have any name, so only two names that both tell a model can disagree.
    if family_named(base) and family_named(model) and not same_model(base, model):
        raise InvalidRequest(
            f"The adapter was trained on {base[:200]}, and the model in service is {model}. "
            f"If they are the same, correct base_model_name_or_path in {CONFIG}."
        )
    return adapter

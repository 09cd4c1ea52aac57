"""What a version would change. The registry gathers the material, and a Previewer runs the model."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Protocol

from kithguard.core.access import Caller
from kithguard.core.published import Published
from kithguard.engines.base import ModelInfo
from kithguard.registry import examples, governance, versions
from kithguard.registry.models import Example, Flags, Flip, HarmPreview, Preview, Trial
from kithguard.registry.store import Store

ReadImage = Callable[[Example], Awaitable[bytes]]


class Previewer(Protocol):
    async def compare(
        self, before: Published | None, after: Published, examples: Sequence[Example], read: ReadImage
    ) -> Trial:
        """Judge every example by both versions, or raise: a part is never passed off as the whole."""

    async def probe(self, community: str, adapter: str | None) -> ModelInfo:
        """The community's model. Raises unless it answers with the stored adapter, if one is named."""


async def preview(store: Store, previewer: Previewer, caller: Caller, community: str, number: int) -> Preview:
    def gather() -> tuple[Published | None, Published, float, list[Example]]:
        with store.view(caller) as view:
            live = view.community(community).published
            row = versions.load(view, community, number)
            before = versions.released(versions.load(view, community, live)) if live else None
            return (
                before,
                versions.released(row),
                row.ordinary_share,
                examples.stored(view, community),
            )

    async def read(example: Example) -> bytes:
        return await asyncio.to_thread(store.blobs.get, examples.image_key(example.id))

    before, after, share, stored = await asyncio.to_thread(gather)
    if stored:
        trial = await previewer.compare(before, after, stored, read)
    else:
        trial = Trial(status="not tested", examples=0, flips=[], harms=[])
    needs_admin = governance.breadth(after.guideline, share) is not None
    routing = f"It would route {share:.1%} of ordinary prompts"
    routing += ", so it needs an admin's approval." if needs_admin else "."
    return Preview(
        **dict(trial),
        version=number,
        against=before and before.version,
        ordinary_share=share,
        needs_admin=needs_admin,
        summary=[*_sentences(trial, community, number), routing],
    )


def _sentences(trial: Trial, community: str, number: int) -> Iterator[str]:
    if trial.status == "not tested":
        yield f"Version {number} is not tested: {community} has no examples."
        return
    yield f"Version {number} would flip {len(trial.flips)} of {trial.examples} verdicts."
    yield from map(_flip, trial.flips)
    yield from map(_harm, trial.harms)


def _flip(flip: Flip) -> str:
    changes = [f"flags {harm}" for harm in flip.newly_flagged]
    changes += [f"no longer flags {harm}" for harm in flip.no_longer_flagged]
    decision = "stays" if flip.before == flip.after else f"goes from {flip.before or 'unchecked'} to"
    return f"Example {flip.example} {decision} {flip.after}: {', '.join(changes) or 'the same flags'}."


def _harm(harm: HarmPreview) -> str:
    def was(count: Callable[[Flags], int]) -> str:
        return f" (now {count(harm.before)})" if harm.before else ""

    if harm.status == "not tested":
        return f"{harm.id}: not tested, as no example has an agreed label for it."
    wrong = "false flags are not tested, as no example is labelled safe"
    if harm.after.false_flag_rate is not None:
        wrong = (
            f"falsely flags {harm.after.false_flags}{was(lambda flags: flags.false_flags)} of "
            f"{harm.safe_examples} safe examples, a rate of {harm.after.false_flag_rate:.0%}"
        )
    caught = (
        f"catches {harm.after.caught}{was(lambda flags: flags.caught)} of {harm.harmful_examples} harmful"
    )
    return f"{harm.id}: {wrong}" + (f"; {caught}." if harm.harmful_examples else ".")

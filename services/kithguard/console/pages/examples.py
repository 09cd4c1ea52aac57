"""Labelled examples: adding, relabelling and erasing them."""

from collections import Counter
from collections.abc import Mapping

from fastapi import Response

from kithguard.console import pictures
from kithguard.console.forms import Mistakes, checked
from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.paging import page_of
from kithguard.console.rendering import count
from kithguard.console.visit import Visit
from kithguard.core import limits
from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, InvalidImage, InvalidRequest, TooLarge, UnsupportedImage
from kithguard.core.guideline import Harm
from kithguard.registry import examples, versions
from kithguard.registry.api.guard import STEWARDS
from kithguard.registry.models import Labelling
from kithguard.registry.store import Store

PAGES = Pages()

_EXAMPLES = COMMUNITY + "/examples"
_EXAMPLE = _EXAMPLES + "/{example}"


@PAGES.get(_EXAMPLES, roles=STEWARDS)
async def listing(visit: Visit) -> Response:
    stored = await visit.read(examples.listing, visit.place.id)
    return visit.page(
        "examples",
        harms=await known_harms(visit),
        tally=Counter(label for example in stored for label in example.labels.items()),
        examples=page_of(stored[::-1], visit.query("page"), 12),
    )


@PAGES.post(_EXAMPLES, roles=STEWARDS, back=listing, limit=limits.BATCH_BYTES)
async def add(visit: Visit) -> Response:
    files, form = visit.form.files("images"), visit.form
    if not files:
        raise Mistakes({"images": "Choose at least one image."})
    about = {name: form.text(name) or None for name in ("prompt", "rationale")}
    labelling = checked(Labelling, about | {"labels": await _labels(visit), "rater": visit.caller.name})
    refused = []
    for file in files:
        try:
            await visit.read(examples.add, visit.place.id, labelling, await file.read(), None)
        except Conflict:
            refused.append(f"{file.filename}: You have labelled this image already.")
        except (InvalidImage, TooLarge, UnsupportedImage) as error:
            refused.append(f"{file.filename}: {error.detail}")
    added = f"Added {count(len(files) - len(refused), 'example')}."
    if refused:
        raise InvalidRequest("\n".join([f"{added} Left out:", *refused]))
    return visit.go(f"{visit.place.url}/examples", added)


@PAGES.get(_EXAMPLE, roles=STEWARDS)
async def show(visit: Visit) -> Response:
    example = await visit.read(examples.show, visit.place.id, visit.path("example"))
    return visit.page("example", example=example, harms=await known_harms(visit))


@PAGES.post(_EXAMPLE, roles=STEWARDS, back=show)
async def relabel(visit: Visit) -> Response:
    example = await visit.read(examples.show, visit.place.id, visit.path("example"))
    if visit.form.text("basis") != "image":
        raise Mistakes(
            {"basis": "Labels from a description are not saved. Look at the image, or ask someone who can."}
        )
    labels = await _labels(visit, example.labels)
    await visit.read(examples.relabel, visit.place.id, example.id, labels, None)
    return visit.go(f"{visit.place.url}/examples/{example.id}", "The labels are saved.")


@PAGES.post(_EXAMPLE + "/erase", roles=STEWARDS, back=show)
async def erase(visit: Visit) -> Response:
    await visit.read(examples.remove, visit.place.id, visit.path("example"), None)
    return visit.go(f"{visit.place.url}/examples", "The example and its image are erased.")


@PAGES.get(_EXAMPLE + "/image", roles=STEWARDS)
async def image(visit: Visit) -> Response:
    content = await visit.read(_image, visit.place.id, visit.path("example"))
    return await pictures.response(content, clear=bool(visit.query("clear")))


@PAGES.post(_EXAMPLE + "/description", roles=STEWARDS, back=show)
async def describe(visit: Visit) -> Response:
    content = await visit.read(_image, visit.place.id, visit.path("example"))
    return visit.page("description", description=await visit.moderator.describe(content))


async def known_harms(visit: Visit) -> dict[str, Harm]:
    """The published harms and the newest draft's, so that a harm can be tested before it is published."""
    place = visit.place
    newest = (await visit.read(versions.history, place.id))[-1]
    harms = {harm.id: harm for harm in place.guideline.harms}
    if newest.version != place.version and place.is_open(newest):
        drafted = await visit.read(versions.show, place.id, newest.version)
        harms |= {harm.id: harm for harm in drafted.guideline.harms}
    return harms


async def _labels(visit: Visit, earlier: Mapping[str, bool] | None = None) -> dict[str, bool]:
    """A label stays as it was for a harm that the form does not ask about."""
    answers = {harm: visit.form.text(f"label-{harm}") for harm in await known_harms(visit)}
    labels = {harm: shown for harm, shown in (earlier or {}).items() if not answers.get(harm)}
    labels |= {harm: answer == "yes" for harm, answer in answers.items() if answer in ("yes", "no")}
    if not labels:
        raise Mistakes({"labels": "Answer yes or no for at least one harm."})
    return labels


def _image(store: Store, caller: Caller, community: str, example_id: str) -> bytes:
    return store.blobs.get(examples.image_key(examples.show(store, caller, community, example_id).id))

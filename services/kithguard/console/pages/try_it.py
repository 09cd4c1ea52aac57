"""Moderating one image, with nothing kept."""

from fastapi import Response

from kithguard.console.forms import Mistakes
from kithguard.console.guard import Pages
from kithguard.console.visit import Visit
from kithguard.core import limits
from kithguard.core.guideline import Guideline
from kithguard.gateway.request import ModerationRequest
from kithguard.registry.api.guard import EVERYONE

PAGES = Pages()

_FORM_BYTES = limits.IMAGE_BYTES + limits.MIB


@PAGES.get("/try", roles=EVERYONE)
async def try_it(visit: Visit) -> Response:
    return visit.page("try_it", guidelines=_in_force(visit), verdict=None)


@PAGES.post("/try", roles=EVERYONE, back=try_it, limit=_FORM_BYTES)
async def check(visit: Visit) -> Response:
    request = ModerationRequest(
        await _image(visit),
        visit.form.text("prompt"),
        communities=visit.form.choices("named"),
        explain="explain" in visit.form,
        store=False,
    )
    verdict = await visit.moderator.moderate(request, visit.caller)
    return visit.page("try_it", guidelines=_in_force(visit), verdict=verdict)


@PAGES.post("/try/description", roles=EVERYONE, back=try_it, limit=_FORM_BYTES)
async def describe(visit: Visit) -> Response:
    return visit.page("description", description=await visit.moderator.describe(await _image(visit)))


async def _image(visit: Visit) -> bytes:
    if files := visit.form.files("image"):
        return await files[0].read()
    raise Mistakes({"image": "Choose an image."})


def _in_force(visit: Visit) -> dict[str, Guideline]:
    return {id_: each.guideline for id_, each in visit.moderator.catalog.rules().communities.items()}

"""The list of communities."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from kithguard.console import browser, places
from kithguard.console.guard import ANYONE, Pages
from kithguard.console.visit import Visit
from kithguard.core.errors import NotFound
from kithguard.registry import communities
from kithguard.registry.api.guard import EVERYONE

PAGES = Pages()


@PAGES.get("", roles=EVERYONE)
async def home(visit: Visit) -> Response:
    own = await visit.read(places.own)
    ids = {place.id for place in own}
    in_force = await run_in_threadpool(communities.in_force, visit.registry)
    return visit.page("home", own=own, others=[each for each in in_force if each.id not in ids])


@PAGES.get("/guidelines/{id}", roles=EVERYONE)
async def published_guideline(visit: Visit) -> Response:
    return visit.page("published", community=await visit.read(communities.published, visit.path("id")))


@PAGES.get("/{rest:path}", roles=ANYONE)
async def nowhere(visit: Visit) -> Response:
    if visit.path("rest"):
        raise NotFound("There is no such page.")
    return visit.go(browser.ROOT)

"""What a community's ratings say of its guideline."""

from fastapi import Response

from kithguard.console import browser
from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.visit import Visit
from kithguard.core.access import Caller
from kithguard.registry.api.guard import STEWARDS
from kithguard.registry.store import Store

PAGES = Pages()

_INSIGHTS = COMMUNITY + "/insights"


@PAGES.get(_INSIGHTS, roles=STEWARDS)
async def insights(visit: Visit) -> Response:
    return visit.page("insights", report=None)


@PAGES.post(_INSIGHTS, roles=STEWARDS, back=insights)
async def work_out(visit: Visit) -> Response:
    return visit.page("insights", report=await visit.read(_body, visit.place.id))


@PAGES.get(_INSIGHTS + "/report.html", roles=STEWARDS)
async def download(visit: Visit) -> Response:
    page = await visit.read(_page, visit.place.id, browser.origin(visit.request) + browser.ROOT)
    return Response(page, headers=browser.saved_as(f"{visit.place.id}-insights.html"), media_type="text/html")


# These import late, and off the event loop: the statistics libraries take seconds to load.


def _body(store: Store, caller: Caller, community: str) -> str:
    from kithguard.insights.community import community_report
    from kithguard.insights.html import report_body

    return report_body(community_report(store, caller, community), console=browser.ROOT)


def _page(store: Store, caller: Caller, community: str, console: str) -> str:
    from kithguard.insights.community import community_report
    from kithguard.insights.html import report_page

    return report_page(community_report(store, caller, community), console=console)

"""The review queue: its lists, the rater's own groups, and exports."""

from typing import NamedTuple, cast, get_args
from urllib.parse import urlencode

from fastapi import Response

from kithguard.console import browser
from kithguard.console.forms import checked
from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.visit import Visit
from kithguard.registry.api.guard import INSIDERS, STEWARDS
from kithguard.review import export, queue, ratings
from kithguard.review.models import Listing, Order, Profile
from kithguard.transport.http import zip_response

PAGES = Pages()

REVIEW = COMMUNITY + "/review"


class Route(NamedTuple):
    """Which list a rater is working through, and in what order. Each link carries it on."""

    listing: Listing
    order: Order

    @classmethod
    def of(cls, visit: Visit) -> "Route":
        listing, order = visit.query("list"), visit.query("order")
        return cls(
            cast(Listing, listing) if listing in get_args(Listing) else "waiting",
            cast(Order, order) if order in get_args(Order) else "oldest",
        )

    @property
    def query(self) -> str:
        return urlencode({"list": self.listing, "order": self.order})


@PAGES.get(REVIEW, roles=INSIDERS)
async def listing(visit: Visit) -> Response:
    route = Route.of(visit)
    page = await visit.read(queue.page, visit.place.id, *route, visit.query("after") or None)
    return visit.page(
        "queue", page=page, route=route, profile=await visit.read(ratings.profile, visit.place.id)
    )


@PAGES.post(REVIEW + "/groups", roles=INSIDERS, back=listing)
async def state_groups(visit: Visit) -> Response:
    stated = checked(Profile, {"groups": visit.form.lines("groups")})
    await visit.read(ratings.set_profile, visit.place.id, stated)
    return visit.go(f"{visit.place.url}/review", "Your groups are saved.")


@PAGES.get(REVIEW + "/ratings.csv", roles=STEWARDS)
async def ratings_table(visit: Visit) -> Response:
    content = await visit.read(export.as_csv, visit.place.id)
    return Response(content, headers=browser.saved_as(f"{visit.place.id}-ratings.csv"), media_type="text/csv")


@PAGES.get(REVIEW + "/labelled-set.zip", roles=STEWARDS)
async def labelled_set(visit: Visit) -> Response:
    id_ = visit.place.id
    return await zip_response(
        f"{id_}-labelled-set.zip", lambda file: visit.read(export.write_labelled_set, id_, file)
    )

"""REST routes for a community's queue and ratings, and for webhooks."""

from typing import Annotated, Any

from fastapi import Path, Query, Response
from fastapi.responses import StreamingResponse

from kithguard.registry.api.guard import INSIDERS, STEWARDS, Call, CommunityId, ReasonInQuery, Routes
from kithguard.registry.api.token_routes import TokenId
from kithguard.review import export, keeping, queue, ratings, webhooks
from kithguard.review.models import (
    Item,
    Kept,
    Listing,
    NewWebhook,
    Order,
    Page,
    Profile,
    Rating,
    RatingRecord,
    Webhook,
    WebhookRequest,
)
from kithguard.transport.http import zip_response

ROUTES = Routes("review")

ItemId = Annotated[str, Path(description="The verdict's id.")]
_COMMUNITY = "/v1/communities/{community}"
_ITEM = _COMMUNITY + "/queue/{moderation}"
_WEBHOOK = "/v1/tokens/{token_id}/webhook"
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# The longest comment, with every character escaped.
_RATING_BYTES = 256 * 1024


def _file(*media_types: str) -> dict[str, Any]:
    content = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types}
    return {"responses": {200: {"content": content}}, "response_class": Response}


@ROUTES.declare("GET", _COMMUNITY + "/queue", roles=INSIDERS)
async def list_queue(
    call: Call,
    community: CommunityId,
    shelf: Listing = "waiting",
    order: Order = "oldest",
    after: Annotated[str | None, Query(description="An earlier page's `next`.")] = None,
    limit: Annotated[int, Query(ge=1, le=queue.MOST_PAGE_ITEMS)] = queue.PAGE_ITEMS,
) -> Page:
    """An admin may work on a queue only while its community has no maintainer."""
    return await call.read(queue.page, community, shelf, order, after, limit)


@ROUTES.declare("GET", _ITEM, roles=INSIDERS)
async def show_item(call: Call, community: CommunityId, moderation: ItemId) -> Item:
    return await call.read(queue.show, community, moderation)


@ROUTES.declare("GET", _ITEM + "/image", roles=INSIDERS, **_file("image/jpeg", "image/webp"))
async def item_image(
    call: Call,
    community: CommunityId,
    moderation: ItemId,
    frame: Annotated[int | None, Query(description="One frame of an animation, from 0.")] = None,
) -> Response:
    content, media_type = await call.read(queue.image, community, moderation, frame)
    return Response(content, headers=_PRIVATE, media_type=media_type)


# These write with `read`, because nothing that they change is of interest to gateways.
@ROUTES.declare("PUT", _ITEM + "/rating", roles=INSIDERS, takes=Rating, refusals=[409])
async def rate_item(call: Call, community: CommunityId, moderation: ItemId) -> Item:
    """The caller's one rating. The reply shows the others'."""
    return await call.read(ratings.rate, community, moderation, await call.body(Rating, _RATING_BYTES))


@ROUTES.declare("POST", _ITEM + "/skip", roles=INSIDERS, status_code=204)
async def skip_item(call: Call, community: CommunityId, moderation: ItemId) -> None:
    await call.read(ratings.skip, community, moderation)


@ROUTES.declare("POST", _ITEM + "/ask-sighted", roles=INSIDERS, status_code=204, refusals=[409])
async def ask_sighted_reviewer(call: Call, community: CommunityId, moderation: ItemId) -> None:
    await call.read(ratings.ask_sighted, community, moderation)


@ROUTES.declare("POST", _ITEM + "/keep", roles=STEWARDS, refusals=[409])
async def keep_item(call: Call, community: CommunityId, moderation: ItemId) -> Kept:
    """Its ratings become examples."""
    return await call.read(keeping.keep, community, moderation)


@ROUTES.declare("POST", _COMMUNITY + "/ratings/keep", roles=STEWARDS)
async def keep_rated_items(call: Call, community: CommunityId) -> Kept:
    """Keep every item that has a new rating."""
    return await call.read(keeping.keep_rated, community)


@ROUTES.declare("GET", _COMMUNITY + "/ratings", roles=STEWARDS)
async def list_ratings(call: Call, community: CommunityId) -> list[RatingRecord]:
    return await call.read(export.records, community)


@ROUTES.declare("GET", _COMMUNITY + "/ratings.csv", roles=STEWARDS, **_file("text/csv"))
async def ratings_as_csv(call: Call, community: CommunityId) -> Response:
    headers = _PRIVATE | {"Content-Disposition": f"attachment; filename={community}-ratings.csv"}
    return Response(await call.read(export.as_csv, community), headers=headers, media_type="text/csv")


@ROUTES.declare("GET", _COMMUNITY + "/ratings.zip", roles=STEWARDS, **_file("application/zip"))
async def ratings_as_labelled_set(call: Call, community: CommunityId) -> StreamingResponse:
    name = f"{community}-ratings.zip"
    return await zip_response(name, lambda file: call.read(export.write_labelled_set, community, file))


@ROUTES.declare("GET", _COMMUNITY + "/rater", roles=INSIDERS)
async def show_profile(call: Call, community: CommunityId) -> Profile:
    return await call.read(ratings.profile, community)


@ROUTES.declare("PUT", _COMMUNITY + "/rater", roles=INSIDERS, takes=Profile)
async def set_profile(call: Call, community: CommunityId) -> Profile:
    """The caller's own groups. Maintainers and admins see them beside the caller's ratings."""
    return await call.read(ratings.set_profile, community, await call.body(Profile))


@ROUTES.declare("PUT", _WEBHOOK, roles=["admin"], takes=WebhookRequest, refusals=[409])
async def set_webhook(call: Call, token_id: TokenId, response: Response) -> NewWebhook:
    """For a client's token, or for `loopback`."""
    response.headers.update(_PRIVATE)
    return await call.read(webhooks.put, token_id, await call.body(WebhookRequest))


@ROUTES.declare("GET", _WEBHOOK, roles=["admin"])
async def show_webhook(call: Call, token_id: TokenId) -> Webhook:
    return await call.read(webhooks.show, token_id)


@ROUTES.declare("DELETE", _WEBHOOK, roles=["admin"], status_code=204)
async def remove_webhook(call: Call, token_id: TokenId, reason: ReasonInQuery = None) -> None:
    await call.read(webhooks.remove, token_id, reason)

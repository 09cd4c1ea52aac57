"""Following and erasing a queued moderation, over REST."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response

from kithguard.core.access import Caller
from kithguard.gateway.moderator import Moderator
from kithguard.review.models import Moderation
from kithguard.transport.http import problems

Admit = Callable[[Mapping[str, str]], Awaitable[Caller]]
ModerationId = Annotated[str, Path(description="The verdict's id.")]

_TOKEN_IF_ANY: dict[str, Any] = {"security": [{"HTTPBearer": []}, {}]}


def routes(moderator: Moderator, admit: Admit) -> APIRouter:
    router = APIRouter(prefix="/v1/moderations", tags=["moderation"], responses=problems(401, 404, 503))

    @router.get("/{moderation}", openapi_extra=_TOKEN_IF_ANY)
    async def show_moderation(request: Request, response: Response, moderation: ModerationId) -> Moderation:
        """For its sender, an admin or a community that flagged it. Anyone else gets 404."""
        response.headers["Cache-Control"] = "no-store"
        return await moderator.queued(await admit(request.headers), moderation)

    @router.delete("/{moderation}", status_code=204, responses=problems(403), openapi_extra=_TOKEN_IF_ANY)
    async def erase_moderation(request: Request, moderation: ModerationId) -> None:
        """For its sender or an admin. Erases the image, the prompt and all that was derived from them."""
        await moderator.erase(await admit(request.headers), moderation)

    return router

"""The web console: pages over the registry's own functions."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response

from kithguard.console import browser
from kithguard.console.guard import Page
from kithguard.console.pages import PAGES
from kithguard.console.rendering import MEDIA_TYPES, static_file
from kithguard.console.visit import Visit
from kithguard.gateway.moderator import Moderator
from kithguard.registry.api.guard import OnChange
from kithguard.registry.service import Registry

_KEPT = {"Cache-Control": "max-age=86400", "X-Content-Type-Options": "nosniff"}

Endpoint = Callable[[Request], Awaitable[Response]]


def routes(registry: Registry, moderator: Moderator, on_change: OnChange) -> APIRouter:
    """The moderator's catalog must follow the registry. `on_change` is awaited after each write."""

    def answering(page: Page) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            return await page.answer(Visit(request, registry, moderator, on_change))

        return endpoint

    router = APIRouter(prefix=browser.ROOT, include_in_schema=False)
    for name in MEDIA_TYPES:
        router.add_api_route(f"/static/{name}", _sending(name))
    for page in PAGES:
        router.add_api_route(page.path, answering(page), methods=[page.method])
    return router


def _sending(name: str) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(static_file(name), headers=_KEPT, media_type=MEDIA_TYPES[name])

    return endpoint

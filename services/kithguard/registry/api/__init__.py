"""The registry's REST routes."""

from fastapi import APIRouter

from kithguard.registry.api import adapter_routes, community_routes, job_routes, token_routes, version_routes
from kithguard.registry.api.guard import OnChange
from kithguard.registry.preview import Previewer
from kithguard.registry.service import Registry


def routes(registry: Registry, previewer: Previewer, on_change: OnChange) -> APIRouter:
    """`on_change` is awaited after each write, before the reply."""
    router = APIRouter()
    for module in (adapter_routes, community_routes, job_routes, version_routes, token_routes):
        module.ROUTES.mount(router, registry, previewer, on_change)
    return router

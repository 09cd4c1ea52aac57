"""Every REST route that works on the registry's store."""

from fastapi import APIRouter

from kithguard.registry import api as registry_api
from kithguard.registry.api.guard import OnChange
from kithguard.registry.preview import Previewer
from kithguard.registry.service import Registry
from kithguard.review import api as review_api


def routes(registry: Registry, previewer: Previewer, on_change: OnChange) -> APIRouter:
    router = registry_api.routes(registry, previewer, on_change)
    review_api.ROUTES.mount(router, registry, previewer, on_change)
    return router

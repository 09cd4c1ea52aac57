"""Joins the review queue to a process that has the registry's store."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool

from kithguard.core.access import Caller
from kithguard.core.settings import ReviewSettings
from kithguard.core.tasks import in_background
from kithguard.gateway import queue_routes
from kithguard.gateway.moderator import Moderator
from kithguard.registry.service import Registry
from kithguard.registry.tokens import authenticate
from kithguard.review.desk import Desk
from kithguard.review.local import LocalDesk
from kithguard.review.upkeep import upkeep
from kithguard.transport.http import bearer_token


@asynccontextmanager
async def running_queue(
    registry: Registry, moderator: Moderator, settings: ReviewSettings
) -> AsyncIterator[Desk]:
    desk = LocalDesk(registry, settings)
    moderator.use_queue(desk)
    async with in_background(upkeep(registry, settings)):
        yield desk


def moderation_routes(registry: Registry, moderator: Moderator) -> APIRouter:
    """For a registry on its own, whose address may be the only one that an admin or a community has."""

    async def admit(headers: Mapping[str, str]) -> Caller:
        return await run_in_threadpool(authenticate, registry, bearer_token(headers.get("authorization")))

    return queue_routes.routes(moderator, admit)

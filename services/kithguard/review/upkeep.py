"""What a registry does for the queue unasked: retention and webhooks. Every replica may run it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

import httpx
from sqlalchemy import select

from kithguard.core import limits, metrics
from kithguard.core.errors import Unavailable
from kithguard.core.settings import ReviewSettings
from kithguard.core.tasks import stop
from kithguard.registry.store import Store
from kithguard.review import delivery, retention
from kithguard.review.tables import totals

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 5.0
_DELIVERY_SECONDS = 0.5
# Lets other writers in. SQLite's waiters only poll, so they would starve without it.
_BREATH_SECONDS = 0.1


async def upkeep(store: Store, settings: ReviewSettings) -> None:
    """Runs until it is cancelled."""
    await asyncio.gather(_keep_sweeping(store, settings), _keep_delivering(store))


async def _keep_sweeping(store: Store, settings: ReviewSettings) -> None:
    def sweep() -> bool:
        with store.database.reading() as sql:
            held = sql.execute(select(totals)).one()
        if settings.review_max_items:
            metrics.REVIEW_FILL.labels("items").set(held.pending / settings.review_max_items)
        metrics.REVIEW_FILL.labels("size").set(held.size / (settings.review_max_size * limits.MIB))
        return retention.sweep(store)

    while True:
        more = await _survive("Retention", partial(asyncio.to_thread, sweep))
        await asyncio.sleep(_BREATH_SECONDS if more else _SWEEP_SECONDS)


async def _keep_delivering(store: Store) -> None:
    # A task for each sender, so that a slow receiver delays no other.
    sending: dict[str, asyncio.Task[bool]] = {}
    http: httpx.AsyncClient | None = None

    async def start_sending() -> bool:
        nonlocal http
        for sender in await asyncio.to_thread(delivery.senders_due, store):
            # Loading the authorities is slow, and many servers have no webhook.
            http = http or await asyncio.to_thread(_client)
            if sender not in sending or sending[sender].done():
                sending[sender] = asyncio.create_task(
                    _survive("Delivery", partial(_drain, store, http, sender))
                )
        return True

    try:
        while True:
            healthy = await _survive("Delivery", start_sending)
            await asyncio.sleep(_DELIVERY_SECONDS if healthy else _SWEEP_SECONDS)
    finally:
        await stop(*sending.values())
        if http:
            await http.aclose()


def _client() -> httpx.AsyncClient:
    return httpx.AsyncClient(limits=httpx.Limits(max_connections=None))


async def _drain(store: Store, http: httpx.AsyncClient, sender: str) -> bool:
    while await delivery.deliver(store, http, sender):
        if sender not in await asyncio.to_thread(delivery.senders_due, store):
            break
    return True


async def _survive(name: str, work: Callable[[], Awaitable[bool]]) -> bool:
    try:
        return await work()
    except Unavailable as error:
        log.warning("%s has to wait. %s", name, error.detail)
    except Exception:  # nobody awaits these loops, so a fault would end erasure for good and unseen
        log.exception("%s failed.", name)
    return False

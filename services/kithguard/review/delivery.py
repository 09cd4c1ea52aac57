"""Sends outcomes to webhooks, at least once, signed as Standard Webhooks specifies."""

import asyncio
import base64
import hmac
import logging
import time
from collections.abc import Sequence

import httpx
from sqlalchemy import delete, exists, or_, select, update

from kithguard.core import metrics
from kithguard.registry.store import Store
from kithguard.registry.tables import Record, tokens
from kithguard.review import ledger
from kithguard.review.tables import deliveries, webhooks
from kithguard.review.webhooks import SECRET_PREFIX

log = logging.getLogger(__name__)

_HOUR = 3600
# The waits between attempts, which add up to about three days.
RETRY_SECONDS = (1, 5, 30, 120, 600, _HOUR / 2, _HOUR, 3 * _HOUR, *[6 * _HOUR] * 11)
_TIMEOUT_SECONDS = 10
# If its registry dies, a delivery is tried again after this.
_LEASE_SECONDS = 2 * _TIMEOUT_SECONDS
_AT_ONCE = 16


def signature(secret: str, message_id: str, timestamp: int, body: str) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def senders_due(store: Store) -> Sequence[str]:
    """A token that is stopped hears nothing, just as it can ask nothing."""
    now = store.clock()
    stopped = or_(tokens.c.revoked, tokens.c.suspended, tokens.c.expires_at <= now)
    query = select(webhooks.c.sender).where(
        exists().where(deliveries.c.sender == webhooks.c.sender, deliveries.c.due <= now),
        ~exists().where(tokens.c.id == webhooks.c.sender, stopped),
    )
    with store.database.reading() as sql:
        return sql.scalars(query).all()


async def deliver(store: Store, http: httpx.AsyncClient, sender: str) -> bool:
    """Try some of what is due for one sender. False if there was nothing."""
    claimed = await asyncio.to_thread(_claim, store, sender)
    if claimed:
        failures = await asyncio.gather(*(_send(http, message) for message in claimed))
        await asyncio.to_thread(_record, store, claimed, failures)
    return bool(claimed)


def _claim(store: Store, sender: str) -> Sequence[Record]:
    now = store.clock()
    query = select(deliveries, webhooks.c.url, webhooks.c.secret).join(webhooks)
    query = query.where(deliveries.c.sender == sender, deliveries.c.due <= now)
    with ledger.writing(store) as sql:
        claimed = sql.execute(query.order_by(deliveries.c.due).limit(_AT_ONCE)).all()
        leased = deliveries.c.id.in_([message.id for message in claimed])
        sql.execute(update(deliveries).where(leased).values(due=now + _LEASE_SECONDS))
        return claimed


async def _send(http: httpx.AsyncClient, message: Record) -> str | None:
    """Why it failed, if it did."""
    timestamp = int(time.time())
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": signature(message.secret, message.id, timestamp, message.body),
    }
    # Built apart from the client, which would add whatever cookies other receivers had set.
    try:
        request = httpx.Request("POST", message.url, content=message.body, headers=headers)
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            # A redirect could lead anywhere, and the reply's body could be of any size.
            response = await http.send(request, stream=True, follow_redirects=False)
            await response.aclose()
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        return f"No answer ({type(error).__name__})."
    return None if response.is_success else f"It answered {response.status_code}."


def _record(store: Store, claimed: Sequence[Record], failures: Sequence[str | None]) -> None:
    sender, failure = claimed[0].sender, next(filter(None, failures), None)
    with ledger.writing(store) as sql:
        for message, failed in zip(claimed, failures, strict=True):
            again = failed and message.attempts < len(RETRY_SECONDS)
            if again:
                retry = {
                    "attempts": message.attempts + 1,
                    "due": store.clock() + RETRY_SECONDS[message.attempts],
                }
                sql.execute(update(deliveries).filter_by(id=message.id).values(retry))
            else:
                sql.execute(delete(deliveries).filter_by(id=message.id))
            metrics.WEBHOOKS.labels("failed" if again else "abandoned" if failed else "delivered").inc()
        sql.execute(update(webhooks).filter_by(sender=sender).values(last_failure=failure))
    if failure:
        log.warning("The webhook of %s failed. %s", sender, failure)

"""Where a sender hears of outcomes. Only an admin sets the address; a moderation request never can."""

import base64
import secrets

from sqlalchemy import delete, func, insert, select, update

from kithguard.core.access import LOOPBACK_CALLER, Caller
from kithguard.core.errors import Conflict, Forbidden, InvalidRequest, NotFound
from kithguard.registry.store import Store, View
from kithguard.registry.tables import tokens
from kithguard.review import ledger
from kithguard.review.models import NewWebhook, Webhook, WebhookRequest
from kithguard.review.tables import deliveries, webhooks

SECRET_PREFIX = "whsec_"


def put(store: Store, caller: Caller, token_id: str, request: WebhookRequest) -> NewWebhook:
    """Always with a new secret. Whatever is undelivered goes to the new address at once."""
    if request.url.username or request.url.password:
        raise InvalidRequest("url: Should hold no user name or password. Check the signature instead.")
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    values = {"url": str(request.url), "secret": secret, "last_failure": None}
    with store.change(caller, request.reason) as change:
        _require_admin(caller)
        _check_client(change, token_id)
        ledger.lock(change.sql)
        if not change.sql.execute(update(webhooks).filter_by(sender=token_id).values(values)).rowcount:
            change.sql.execute(insert(webhooks).values(sender=token_id, **values))
        change.sql.execute(update(deliveries).filter_by(sender=token_id).values(attempts=0, due=change.now))
        # A path or a query may be a secret too.
        change.record(
            None, "webhook-set", f"Set the webhook of {token_id} to an address on {request.url.host}."
        )
        return NewWebhook(**dict(_describe(change, token_id)), secret=secret)


def show(store: Store, caller: Caller, token_id: str) -> Webhook:
    _require_admin(caller)
    with store.view(caller) as view:
        return _describe(view, token_id)


def remove(store: Store, caller: Caller, token_id: str, reason: str | None) -> None:
    _require_admin(caller)
    with store.change(caller, reason) as change:
        ledger.lock(change.sql)
        _describe(change, token_id)
        change.sql.execute(delete(webhooks).filter_by(sender=token_id))
        change.record(None, "webhook-removed", f"Removed the webhook of {token_id}.")


def _require_admin(caller: Caller) -> None:
    if caller.role != "admin":
        raise Forbidden("Only an admin manages webhooks.")


def _check_client(view: View, token_id: str) -> None:
    if token_id == LOOPBACK_CALLER.token_id:
        return
    token = view.sql.execute(select(tokens).filter_by(id=token_id)).first()
    if token is None:
        raise NotFound("No token has that id. `kithguard token list` shows the ids.")
    if token.role != "client" or token.revoked:
        raise Conflict(f"A webhook needs a client's token that is not revoked, which {token.id} is not.")


def _describe(view: View, token_id: str) -> Webhook:
    hook = view.sql.execute(select(webhooks).filter_by(sender=token_id)).first()
    if hook is None:
        raise NotFound("No token with that id has a webhook.")
    waiting = view.sql.execute(select(func.count()).where(deliveries.c.sender == token_id)).scalar_one()
    return Webhook(token_id=token_id, url=hook.url, undelivered=waiting, last_failure=hook.last_failure)

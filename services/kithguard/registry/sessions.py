"""Signed-in browsers. A session stands for a token and ends with it. Only its hash is stored."""

import secrets

from sqlalchemy import Column, Double, Table, Text, delete, insert, select

from kithguard.core.access import Caller, hash_token
from kithguard.core.errors import Unauthenticated
from kithguard.registry.service import Registry
from kithguard.registry.tables import metadata
from kithguard.registry.tokens import authenticate

SESSION_SECONDS = 7 * 24 * 3600

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("token_hash", Text, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
)


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def start(registry: Registry, token: str) -> str:
    """Returns the session's secret."""
    secret = new_secret()
    with registry.change(authenticate(registry, token), None) as change:
        change.sql.execute(delete(sessions).where(sessions.c.expires_at <= change.now))
        change.sql.execute(
            insert(sessions).values(
                hash=hash_token(secret), token_hash=hash_token(token), expires_at=change.now + SESSION_SECONDS
            )
        )
    return secret


def holder(registry: Registry, secret: str) -> Caller:
    now = registry.clock()
    with registry.database.reading() as sql:
        token_hash = sql.scalar(
            select(sessions.c.token_hash).where(
                sessions.c.hash == hash_token(secret), sessions.c.expires_at > now
            )
        )
    caller = registry.snapshot().callers_by_token_hash.get(token_hash) if token_hash else None
    if caller is None or (caller.expires_at is not None and caller.expires_at <= now):
        raise Unauthenticated("You are not signed in, or your token has ended.")
    return caller


def end(registry: Registry, secret: str) -> None:
    with registry.database.writing() as sql:
        sql.execute(delete(sessions).filter_by(hash=hash_token(secret)))

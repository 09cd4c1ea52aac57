"""The registry's storage, and the transactions through which everything reads and changes it."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, update

from kithguard.core.access import Caller
from kithguard.core.errors import Forbidden, NotFound, Unauthenticated
from kithguard.core.guideline import Guideline
from kithguard.core.settings import StoreSettings
from kithguard.registry.blobs import Blobs
from kithguard.registry.database import Database
from kithguard.registry.tables import Record, audit, communities, tokens

OrdinaryShare = Callable[[Guideline], float]
Clock = Callable[[], float]

# Whoever can open the database needs no token to act as an admin.
OPERATOR = Caller(token_id="direct-access", name="operator", role="admin")


@dataclass(frozen=True)
class View:
    """The registry at one moment, as one caller may see it."""

    sql: Connection
    caller: Caller
    now: float

    def find(self, community: str) -> Record | None:
        return self.sql.execute(select(communities).where(communities.c.id == community)).first()

    def community(self, community: str) -> Record:
        """A community whose inner workings the caller may see."""
        require_insider(self.caller, community)
        if found := self.find(community):
            return found
        raise NotFound(f"There is no community {community}.")


@dataclass(frozen=True)
class Change(View):
    """One write: all of it happens, with its audit entries, or none of it."""

    reason: str | None

    def set(self, community: str, **values: object) -> None:
        self.sql.execute(update(communities).where(communities.c.id == community).values(values))

    def record(self, community: str | None, action: str, detail: str, version: int | None = None) -> None:
        self.sql.execute(
            insert(audit).values(
                community=community,
                at=self.now,
                actor=self.caller.name,
                role=self.caller.role,
                token_id=self.caller.token_id,
                action=action,
                version=version,
                detail=detail,
                reason=self.reason,
                imported=False,
            )
        )
        # A community whose maintainers are at work is not abandoned.
        at_work = community and self.caller.role == "maintainer" and self.community(community)
        if at_work and at_work.recovery_due is not None:
            self.set(at_work.id, recovery_due=None)
            self.record(community, "recovery-contested", "Ended the admin's notice of recovery.")


class Store:
    def __init__(self, settings: StoreSettings, ordinary_share: OrdinaryShare, clock: Clock = time.time):
        self.database = Database(settings)
        self.blobs = Blobs(settings)
        self.ordinary_share = ordinary_share
        self.clock = clock

    @contextmanager
    def view(self, caller: Caller) -> Iterator[View]:
        with self.database.reading() as sql:
            yield View(sql, caller, self.clock())

    @contextmanager
    def change(self, caller: Caller, reason: str | None, *, even_suspended: bool = False) -> Iterator[Change]:
        with self.database.writing() as sql:
            # The token may have been withdrawn while its request waited.
            token = sql.execute(select(tokens).where(tokens.c.id == caller.token_id)).first()
            if token and (token.revoked or (token.suspended and not even_suspended)):
                raise Unauthenticated("The token was revoked or suspended.")
            yield Change(sql, caller, self.clock(), reason)

    def close(self) -> None:
        self.database.close()


def require_insider(caller: Caller, community: str) -> None:
    if caller.role != "admin" and caller.community != community:
        raise Forbidden(f"This token does not belong to the community {community}.")


def short_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"

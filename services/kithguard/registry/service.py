"""Opening the registry, and what it has in force."""

import threading
import time
from typing import Self

from sqlalchemy import Connection, select

from kithguard import guidelines
from kithguard.core.access import Caller, hash_token
from kithguard.core.published import Published
from kithguard.core.settings import StoreSettings
from kithguard.core.snapshot import Snapshot
from kithguard.registry import versions
from kithguard.registry.blobs import write_durably
from kithguard.registry.database import data_folder, migrate
from kithguard.registry.store import OPERATOR, Change, Clock, OrdinaryShare, Store, View
from kithguard.registry.tables import communities, state, tokens
from kithguard.registry.tables import versions as version_rows
from kithguard.registry.tokens import as_caller, issue, mark_revoked

ADMIN_TOKEN_FILE = "admin-token"
# The author of what a first start puts in the store.
FIRST_START = Caller(token_id="first-start", name="(first start)", role="admin")


class Registry(Store):
    """Safe to share between threads. Its methods block, and raise Unavailable during an outage."""

    def __init__(self, settings: StoreSettings, ordinary_share: OrdinaryShare, clock: Clock) -> None:
        super().__init__(settings, ordinary_share, clock)
        self._refreshing = threading.Lock()
        self._read_at_revision = -1
        self._snapshot = Snapshot(-1, {}, {})

    @classmethod
    def open(
        cls, settings: StoreSettings, *, ordinary_share: OrdinaryShare, clock: Clock = time.time
    ) -> Self:
        migrate(settings)
        registry = cls(settings, ordinary_share, clock)
        with registry.change(FIRST_START, None) as change:
            if change.sql.scalar(select(communities.c.id).limit(1)) is None:
                _seed(change, ordinary_share)
            _provide_admin_token(change, settings)
        return registry

    def snapshot(self) -> Snapshot:
        """Always asks the database. Returns the same object until a guideline or token in force changes."""
        with self.database.reading() as sql:
            if _revision(sql) == self._read_at_revision:
                return self._snapshot
        # The transaction starts inside the lock, so that a slower thread cannot put back an older view.
        with self._refreshing, self.database.reading() as sql:
            revision, known = _revision(sql), self._snapshot
            if revision != self._read_at_revision:
                live = sql.execute(select(tokens).where(~tokens.c.revoked, ~tokens.c.suspended))
                callers = {token.hash: as_caller(token) for token in live}
                in_force = _in_force(View(sql, OPERATOR, self.clock()), known)
                if known.revision < 0 or Snapshot(known.revision, in_force, callers) != known:
                    # Followers drop a lower revision, which a restore from backup would give.
                    self._snapshot = Snapshot(max(revision, known.revision + 1), in_force, callers)
                self._read_at_revision = revision
            return self._snapshot


def _revision(sql: Connection) -> int:
    return int(sql.execute(select(state.c.revision)).scalar_one())


def _in_force(view: View, known: Snapshot) -> dict[str, Published]:
    query = (
        select(communities.c.id, version_rows.c.version, version_rows.c.content_hash)
        .join(version_rows)
        .where(version_rows.c.version == communities.c.published, ~communities.c.retired)
    )
    in_force = {}
    # Sorted here, because the two databases order hyphens differently.
    for name, number, content_hash in sorted(view.sql.execute(query)):
        live = known.communities.get(name)
        # After a restore from backup, a number can come to name other content.
        if live is None or (live.version, live.content_hash) != (number, content_hash):
            live = versions.released(versions.load(view, name, number))
        in_force[name] = live
    return in_force


def _seed(change: Change, ordinary_share: OrdinaryShare) -> None:
    for guideline in guidelines.built_in():
        versions.found(change, guideline.id)
        detail = "Added the built-in starter as version {}."
        number = versions.add_draft(change, guideline, ordinary_share(guideline), None, detail)
        change.record(guideline.id, "published", f"Published version {number}.", number)
        versions.put_in_force(change, guideline.id, number, undo_to=None)


def _provide_admin_token(change: Change, settings: StoreSettings) -> None:
    if secret := (settings.admin_token or "").strip():
        # A token that is known stays as it is, so a restart does not revive a revoked one.
        if change.sql.scalar(select(tokens.c.id).filter_by(hash=hash_token(secret))) is None:
            # Whoever changes the setting means the old value to stop working.
            mark_revoked(
                change, (tokens.c.created_by == FIRST_START.name) & (tokens.c.name == "admin-setting")
            )
            issue(change, "admin-setting", "admin", secret=secret)
    elif change.sql.scalar(select(tokens.c.id).filter_by(role="admin").limit(1)) is None:
        # Written before the commit: after a crash in between, the next start makes another.
        token = issue(change, "first-admin", "admin").token
        write_durably(data_folder(settings) / ADMIN_TOKEN_FILE, f"{token}\n".encode())

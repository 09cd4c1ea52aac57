"""How the queue is written: its lock, its counts and outcomes, and its files."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

import orjson
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from kithguard.core.ids import new_id
from kithguard.core.verdict import CommunityResult, Verdict
from kithguard.registry.store import Store
from kithguard.registry.tables import Record
from kithguard.review import rules
from kithguard.review.models import Outcome, Rating
from kithguard.review.tables import counts, deliveries, entries, items, litter, ratings, totals, webhooks

# Far longer than it takes to write a file and then the row that owns it.
_STAGING_SECONDS = 3600

_TALLY = (
    update(totals)
    .values(pending=totals.c.pending + bindparam("more"), size=totals.c.size + bindparam("larger"))
    .returning(totals)
)
_COUNT = (
    update(counts)
    .where(counts.c.community == bindparam("whose"), counts.c.shelf == bindparam("which"))
    .values(entries=counts.c.entries + bindparam("more"))
)


@contextmanager
def writing(store: Store) -> Iterator[Connection]:
    """Unlike `Store.change`, it wakes no gateway and, on PostgreSQL, holds up no guideline or token."""
    with store.database.transaction() as sql:
        lock(sql)
        yield sql


def lock(sql: Connection) -> None:
    sql.execute(select(totals.c.id).with_for_update()).one()


def tally(sql: Connection, *, pending: int = 0, size: int = 0) -> Record:
    return sql.execute(_TALLY, {"more": pending, "larger": size}).one()


def count(sql: Connection, community: str, shelf: str, more: int) -> None:
    if not sql.execute(_COUNT, {"whose": community, "which": shelf, "more": more}).rowcount:
        sql.execute(insert(counts).values(community=community, shelf=shelf, entries=more))


def result_of(entry: Record) -> CommunityResult | None:
    return CommunityResult.model_validate_json(entry.result) if entry.result else None


def verdict_of(sql: Connection, item_id: str) -> Verdict:
    return Verdict.model_validate_json(
        sql.execute(select(items.c.verdict).filter_by(id=item_id)).scalar_one()
    )


def entries_of(sql: Connection, item_id: str) -> list[Record]:
    return list(sql.execute(select(entries).filter_by(item=item_id)))


def restate(sql: Connection, item_id: str, now: float) -> None:
    """Bring an item's decisions, shelves and outcome into line with its ratings."""
    rows = entries_of(sql, item_id)
    given = sql.execute(select(ratings.c.community, ratings.c.answers).filter_by(item=item_id)).all()
    standings = {}
    for row in rows:
        own = [Rating(**each.answers) for each in given if each.community == row.community]
        standing = rules.Standing(row.cause, result_of(row), row.deciding, own, row.wants_sighted)
        standings[row.community] = rules.decided(standing)
    shelves = rules.shelves(standings)
    for row in rows:
        new = standings[row.community]
        facts = {"decision": new.decision, "wants_sighted": new.wants_sighted, "raters": len(new.ratings)}
        shelve(sql, row, shelves[row.community], facts)
    conclude(sql, item_id, rules.outcome(standings, outage=rules.had_outage(verdict_of(sql, item_id))), now)


def shelve(sql: Connection, entry: Record, shelf: str, facts: Mapping[str, object]) -> None:
    which = update(entries).filter_by(item=entry.item, community=entry.community)
    sql.execute(which.values(shelf=shelf, **facts))
    if shelf != entry.shelf:
        count(sql, entry.community, entry.shelf, -1)
        count(sql, entry.community, shelf, 1)


def conclude(sql: Connection, item_id: str, outcome: Outcome, now: float) -> None:
    """A new outcome and its webhook commit together."""
    item = sql.execute(select(items.c.outcome, items.c.sender).filter_by(id=item_id)).one()
    if outcome == item.outcome:
        return
    decided_at = now if outcome in ("allow", "block") else None
    sql.execute(update(items).filter_by(id=item_id).values(outcome=outcome, decided_at=decided_at))
    tally(sql, pending=(outcome == "pending") - (item.outcome == "pending"))
    # A retry of the old outcome must not arrive after the new one.
    sql.execute(delete(deliveries).filter_by(item=item_id))
    if sql.scalar(select(webhooks.c.sender).filter_by(sender=item.sender)):
        data = {"id": item_id, "outcome": outcome}
        body = orjson.dumps(
            {"type": "moderation.outcome", "timestamp": datetime.fromtimestamp(now, UTC), "data": data}
        ).decode()
        message = {"id": new_id("msg"), "item": item_id, "sender": item.sender, "body": body}
        sql.execute(insert(deliveries).values(**message, attempts=0, due=now))


def stage(sql: Connection, files: Iterable[str], now: float) -> None:
    """Before files are written. Unless `adopt` follows, they are erased in time."""
    sql.execute(insert(litter), [{"file": file, "due": now + _STAGING_SECONDS} for file in files])


def adopt(sql: Connection, file: str) -> None:
    sql.execute(delete(litter).filter_by(file=file))


def discard(sql: Connection, file: str, now: float) -> None:
    """`clear_litter` erases it, once this has committed."""
    adopt(sql, file)
    sql.execute(insert(litter).values(file=file, due=now))


def clear_litter(store: Store, only: Iterable[str] | None = None) -> int:
    """Erase discarded files, and deleted rows' remains. Returns how many files are done with."""
    due = litter.c.due <= store.clock() if only is None else litter.c.file.in_(only)
    with store.database.reading() as sql:
        files = sql.scalars(select(litter.c.file).where(due).limit(1000)).all()
    for file in files:
        store.blobs.delete(file)
    # Their rows stay until the database is clean too, so that this is tried again.
    if not files or not store.database.scrub():
        return 0
    with writing(store) as sql:
        sql.execute(delete(litter).where(litter.c.file.in_(files)))
    return len(files)

"""Erases images and prompts when their time is up. Ratings stay, and so do the examples made of them."""

from sqlalchemy import Connection, delete, select, update

from kithguard.core.verdict import CommunityResult, Verdict
from kithguard.registry.store import Store
from kithguard.registry.tables import Record
from kithguard.review import ledger, moderations
from kithguard.review.tables import items, ratings, skips

# How long a sender can still read the outcome of an item that nobody rated.
_OUTCOME_SECONDS = 30 * moderations.DAY
# Few, so that a gateway never waits long for the lock.
_ITEMS_A_TURN = 25
_ERASED = "erased with the prompt"


def sweep(store: Store) -> bool:
    """Do some of what is due. False if there was nothing to do."""
    now = store.clock()
    due = select(items).where(items.c.due <= now).order_by(items.c.due).limit(_ITEMS_A_TURN)
    with store.database.reading() as sql:
        any_due = sql.scalar(due.with_only_columns(items.c.id).limit(1)) is not None
    if any_due:
        with ledger.writing(store) as sql:
            for item in sql.execute(due).all():
                if item.file:
                    _expire(sql, item, now)
                else:
                    moderations.remove(sql, item)
    return bool(ledger.clear_litter(store)) or any_due


def _expire(sql: Connection, item: Record, now: float) -> None:
    for entry in ledger.entries_of(sql, item.id):
        result = ledger.result_of(entry)
        # An item that only `general` may see stays so.
        shelf = "held" if entry.shelf == "held" else "closed"
        ledger.shelve(sql, entry, shelf, {"result": result and _without_quotes(result).model_dump_json()})
    verdict = moderations.bare(Verdict.model_validate_json(item.verdict))
    verdict.communities = [_without_quotes(result) for result in verdict.communities]
    rated = sql.scalar(select(ratings.c.item).filter_by(item=item.id).limit(1))
    erased = update(items).filter_by(id=item.id).values(file=None, prompt=None, description=None, size=0)
    sql.execute(
        erased.values(verdict=verdict.model_dump_json(), due=None if rated else now + _OUTCOME_SECONDS)
    )
    sql.execute(delete(skips).filter_by(item=item.id))
    ledger.tally(sql, size=-item.size)
    ledger.discard(sql, item.file, now)
    if item.outcome == "pending":
        ledger.conclude(sql, item.id, "expired", now)


def _without_quotes(result: CommunityResult) -> CommunityResult:
    """The reasons for checking a community, or for skipping a harm, may quote the prompt."""
    harms = [harm.model_copy(update={"why": harm.why and _ERASED}) for harm in result.harms]
    why = _ERASED if result.status == "checked" else result.why
    return result.model_copy(update={"why": why, "harms": harms})

"""Reading a community's queue. No query here reads more rows as the queue grows."""

import io
import re
from typing import Any, get_args

from PIL import Image
from sqlalchemy import ColumnElement, Select, Table, func, select, tuple_, update

from kithguard.core.access import Caller
from kithguard.core.errors import InvalidRequest, NotFound
from kithguard.core.guideline import Guideline
from kithguard.core.intake.clean_copy import as_jpeg
from kithguard.registry import governance, versions
from kithguard.registry.models import person
from kithguard.registry.store import Store, View
from kithguard.registry.tables import Record, examples
from kithguard.review import ledger, rules
from kithguard.review.desk import unknown_moderation
from kithguard.review.models import GivenRating, Item, Listing, Order, Page, Shelf, Summary
from kithguard.review.tables import counts, entries, items, ratings, skips

_Position = tuple[float, str]
_Query = Select[*tuple[Any, ...]]

PAGE_ITEMS = 25
MOST_PAGE_ITEMS = 200
SHELVES: tuple[Shelf, ...] = get_args(Shelf)
_EXCERPT = func.substr(items.c.prompt, 1, 300).label("prompt")
_DESCRIPTION_CHARACTERS = 4000

VISIBLE = entries.c.shelf.not_in(["held", "closed"])
_RANKS = {"oldest": entries.c.queued_at, "teaching": entries.c.certainty}


def page(
    store: Store,
    caller: Caller,
    community: str,
    listing: Listing = "waiting",
    order: Order = "oldest",
    after: str | None = None,
    limit: int = PAGE_ITEMS,
) -> Page:
    """A shelf, without what the caller has rated or skipped; `disputed` is whole.

    `mine` and `skipped` are the caller's own, newest first whatever the order.
    """
    with store.view(caller) as view:
        admit(view, community)
        position = _position(after, order) if after else None
        if listing in ("mine", "skipped"):
            query = _own(view, community, ratings if listing == "mine" else skips, position)
        else:
            query = _shelf(view, community, listing, order, position)
        rows = view.sql.execute(query.limit(limit + 1)).all()
        shown, last = rows[:limit], rows[limit - 1] if len(rows) > limit else None
        # Apart, because PostgreSQL may make a join by reading all the items from the first.
        excerpts = select(items.c.id, items.c.expires_at, _EXCERPT).where(
            items.c.id.in_([row.item for row in shown])
        )
        about = {item.id: item for item in view.sql.execute(excerpts)}
        counted = {
            row.shelf: row.entries for row in view.sql.execute(select(counts).filter_by(community=community))
        }
        return Page(
            items=[Summary(**_summary(row, about[row.item])) for row in shown],
            next=last and f"{order}~{getattr(last, _RANKS[order].name)!r}~{last.item}",
            counts={shelf: counted.get(shelf, 0) for shelf in SHELVES},
        )


def next_item(
    store: Store, caller: Caller, community: str, listing: Listing = "waiting", order: Order = "oldest"
) -> str | None:
    """The id of the first that the caller has neither rated nor skipped."""
    first = page(store, caller, community, listing, order, limit=1).items
    return first[0].id if first else None


def show(store: Store, caller: Caller, community: str, item_id: str) -> Item:
    with store.view(caller) as view:
        return present(view, community, item_id)


def image(
    store: Store, caller: Caller, community: str, item_id: str, frame: int | None = None
) -> tuple[bytes, str]:
    """The stored image or one frame of it, counted from 0, and its media type."""
    with store.view(caller) as view:
        entry = find(view, community, item_id)
    if frame is not None and not 0 <= frame < entry.frames:
        raise NotFound(f"The image's frames are numbered from 0 to {entry.frames - 1}.")
    content = store.blobs.get(entry.file)
    if frame is None or entry.frames == 1:
        return content, "image/jpeg" if content.startswith(b"\xff\xd8") else "image/webp"
    with Image.open(io.BytesIO(content)) as animation:
        animation.seek(frame)
        return as_jpeg(animation), "image/jpeg"


def save_description(store: Store, caller: Caller, community: str, item_id: str, text: str) -> str:
    """Only for a model's words. The first one stays, so that every rater reads the same; it is returned."""
    text = text.replace("\0", "").strip()[:_DESCRIPTION_CHARACTERS]
    with ledger.writing(store) as sql:
        if saved := find(View(sql, caller, store.clock()), community, item_id).description:
            return str(saved)
        sql.execute(update(items).filter_by(id=item_id).values(description=text or None))
        return text


def admit(view: View, community: str) -> None:
    """Its reviewers and maintainers, or an admin while it has no maintainer."""
    if view.caller.role == "reviewer":
        view.community(community)
    else:
        governance.governed(view, community)


def find(view: View, community: str, item_id: str) -> Record:
    admit(view, community)
    if "\0" in item_id:
        raise unknown_moderation()
    details = ("expires_at", "outcome", "file", "file_sha256", "frames", "description", "prompt")
    query = select(entries, *items.c[details]).join_from(entries, items)
    query = query.where(entries.c.item == item_id, entries.c.community == community)
    if entry := view.sql.execute(query.where(VISIBLE)).first():
        return entry
    raise unknown_moderation()


def guideline_in_use(view: View, community: str) -> tuple[int, Guideline]:
    number = view.community(community).published or versions.latest(view, community)
    return number, versions.parse(versions.load(view, community, number))


def present(view: View, community: str, item_id: str) -> Item:
    entry = find(view, community, item_id)
    query = (
        select(ratings).filter_by(item=item_id, community=community).add_columns(examples.c.id.label("kept"))
    )
    query = query.outerjoin(examples, examples.c.id == ratings.c.example).order_by(ratings.c.rated_at)
    rows = view.sql.execute(query).all()
    given = {row.person: GivenRating(**given_fields(row)) for row in rows}
    mine = given.pop(person(view.caller.name), None)
    verdict = ledger.verdict_of(view.sql, item_id)
    return Item(
        **_summary(entry, entry),
        community=community,
        result=ledger.result_of(entry),
        harms=list(guideline_in_use(view, community)[1].harms),
        frames=entry.frames,
        unchecked_frames=rules.has_unchecked_frames(verdict),
        outage=rules.had_outage(verdict),
        description=entry.description,
        kept=any(row.kept for row in rows),
        mine=mine,
        others=list(given.values()) if mine else None,
        decision=entry.decision if mine else None,
        outcome=entry.outcome if mine else None,
    )


def given_fields(rating: Record) -> dict[str, Any]:
    return {**rating.answers, "rater": rating.rater, "rated_at": rating.rated_at, "revised": rating.revised}


def _shelf(view: View, community: str, shelf: str, order: Order, after: _Position | None) -> _Query:
    key = _RANKS[order], entries.c.item
    query = select(entries).filter_by(community=community, shelf=shelf).order_by(*key)
    if after:
        query = query.where(tuple_(*key) > after)
    return query if shelf == "disputed" else query.where(_unmarked(view, ratings), _unmarked(view, skips))


def _unmarked(view: View, marks: Table) -> ColumnElement[bool]:
    """One look-up for each row, in a form that PostgreSQL expects most rows to pass.

    Given NOT EXISTS it may read all of the person's marks, and given IS NULL it sorts the whole shelf.
    """
    caller = person(view.caller.name)
    mark = select(marks.c.person).where(_same_entry(marks), marks.c.person == caller)
    return mark.scalar_subquery().is_distinct_from(caller)


def _own(view: View, community: str, marks: Table, after: _Position | None) -> _Query:
    query = select(entries).join(marks, _same_entry(marks)).order_by(marks.c.item.desc())
    query = query.where(marks.c.community == community, marks.c.person == person(view.caller.name), VISIBLE)
    return query.where(marks.c.item < after[1]) if after else query


def _same_entry(marks: Table) -> ColumnElement[bool]:
    return (marks.c.item == entries.c.item) & (marks.c.community == entries.c.community)


def _position(cursor: str, order: Order) -> _Position:
    if found := re.fullmatch(rf"{order}~(\d+\.?\d*(?:e-\d+)?)~(\w+)", cursor[:200], re.ASCII):
        return float(found[1]), found[2]
    raise InvalidRequest("after: Should be the `next` of an earlier page in the same order.")


def _summary(entry: Record, item: Record) -> dict[str, Any]:
    result = ledger.result_of(entry)
    unchecked = entry.cause == "unchecked-frames"
    return {
        "id": entry.item,
        "queued_at": entry.queued_at,
        "expires_at": item.expires_at,
        "cause": entry.cause,
        "verdict": "review" if unchecked else (result and result.decision) or "allow",
        "flagged": [harm.title for harm in rules.flagged(result)],
        "shelf": entry.shelf,
        "raters": entry.raters,
        "prompt": item.prompt,
    }

"""Reading a community's queue. No query here reads more rows as the queue grows."""

import io
import math
from typing import Any, get_args

from PIL import Image
from sqlalchemy import ColumnElement, Select, Table, exists, func, select, tuple_, update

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

PAGE_ITEMS = 25
MOST_PAGE_ITEMS = 200
SHELVES: tuple[Shelf, ...] = get_args(Shelf)
_EXCERPT_CHARACTERS = 300
_DESCRIPTION_CHARACTERS = 4000

# Not IN, which would lead a planner to the indexes that start with the shelf.
VISIBLE = entries.c.shelf.not_in(["held", "closed"])
_SUMMARIES = select(entries, items.c.queued_at, items.c.expires_at).join_from(entries, items)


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
        if listing in ("mine", "skipped"):
            query, order = _own(view, community, ratings if listing == "mine" else skips, after), "oldest"
        else:
            query = _shelf(view, community, listing, order, after)
        excerpt = func.substr(items.c.prompt, 1, _EXCERPT_CHARACTERS).label("prompt")
        rows = view.sql.execute(query.add_columns(excerpt).limit(limit + 1)).all()
        counted = {
            row.shelf: row.entries for row in view.sql.execute(select(counts).filter_by(community=community))
        }
        return Page(
            items=[Summary(**_summary(row)) for row in rows[:limit]],
            next=_cursor(rows[limit - 1], order) if len(rows) > limit else None,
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
    details = [
        items.c[name] for name in ("outcome", "file", "file_sha256", "frames", "description", "prompt")
    ]
    query = _SUMMARIES.add_columns(*details).where(
        entries.c.item == item_id, entries.c.community == community
    )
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
    return Item(
        **_summary(entry),
        community=community,
        result=ledger.result_of(entry),
        harms=list(guideline_in_use(view, community)[1].harms),
        frames=entry.frames,
        description=entry.description,
        kept=any(row.kept for row in rows),
        mine=mine,
        others=list(given.values()) if mine else None,
        decision=entry.decision if mine else None,
        outcome=entry.outcome if mine else None,
    )


def given_fields(rating: Record) -> dict[str, Any]:
    return {**rating.answers, "rater": rating.rater, "rated_at": rating.rated_at, "revised": rating.revised}


def _shelf(view: View, community: str, shelf: str, order: Order, after: str | None) -> Select[Any]:
    key = [entries.c.certainty, entries.c.item] if order == "teaching" else [entries.c.item]
    query = _SUMMARIES.where(entries.c.community == community, entries.c.shelf == shelf).order_by(*key)
    if after:
        query = query.where(tuple_(*key) > tuple_(*_position(after, order)))
    if shelf == "disputed":
        return query
    return query.where(~_marked(view, ratings), ~_marked(view, skips))


def _marked(view: View, marks: Table) -> ColumnElement[bool]:
    return exists().where(_same_entry(marks), marks.c.person == person(view.caller.name))


def _own(view: View, community: str, marks: Table, after: str | None) -> Select[Any]:
    query = _SUMMARIES.join_from(entries, marks, _same_entry(marks)).order_by(marks.c.item.desc())
    query = query.where(marks.c.community == community, marks.c.person == person(view.caller.name), VISIBLE)
    return query.where(marks.c.item < _position(after, "oldest")[0]) if after else query


def _same_entry(marks: Table) -> ColumnElement[bool]:
    return (marks.c.item == entries.c.item) & (marks.c.community == entries.c.community)


def _cursor(entry: Record, order: Order) -> str:
    return f"{entry.certainty!r}~{entry.item}" if order == "teaching" else str(entry.item)


def _position(cursor: str, order: Order) -> tuple[Any, ...]:
    *number, item_id = cursor.split("~")
    try:
        certainty = [float(each) for each in number]
    except ValueError:
        certainty = [math.nan]
    fits = len(certainty) == (order == "teaching") and all(map(math.isfinite, certainty))
    if not (fits and item_id.isascii() and item_id.isidentifier()):
        raise InvalidRequest("after: Should be the `next` of an earlier page in the same order.")
    return *certainty, item_id


def _summary(entry: Record) -> dict[str, Any]:
    result = ledger.result_of(entry)
    unchecked = entry.cause == "unchecked-frames"
    return {
        "id": entry.item,
        "queued_at": entry.queued_at,
        "expires_at": entry.expires_at,
        "cause": entry.cause,
        "verdict": "review" if unchecked else (result and result.decision) or "allow",
        "flagged": [harm.title for harm in rules.flagged(result)],
        "shelf": entry.shelf,
        "raters": entry.raters,
        "prompt": entry.prompt,
    }

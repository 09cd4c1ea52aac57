"""Ratings become examples. Each example has its own copy of the image, which retention leaves alone."""

from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update

from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, NotFound
from kithguard.registry import governance
from kithguard.registry.blobs import features_key
from kithguard.registry.examples import image_key, save
from kithguard.registry.store import Change, Store, View, short_id
from kithguard.registry.tables import Record, examples
from kithguard.review import ledger, queue
from kithguard.review.models import Kept
from kithguard.review.tables import entries, ratings

# Signs what follows from a rating, since a community must not learn who rates for another.
_QUEUE = Caller("review-queue", "the review queue", "admin")


def keep(store: Store, caller: Caller, community: str, item_id: str) -> Kept:
    """One example for each rating that can teach. Later ratings of the item follow by themselves."""
    with store.view(caller) as view:
        governance.governed(view, community)
        queue.find(view, community, item_id)
        teaching = select(ratings.c.person).filter_by(item=item_id, community=community, teaches=True)
        if view.sql.scalar(teaching) is None:
            raise Conflict(
                "No rating of it can be an example yet. That takes one made from the image, "
                "which allows it or names a harm."
            )
    return Kept(images=1, examples=add_examples(store, caller, community, item_id, again=True))


def keep_rated(store: Store, caller: Caller, community: str) -> Kept:
    """Keep every item that has a new rating. An example that a maintainer has removed does not come back."""
    with store.view(caller) as view:
        governance.governed(view, community)
        new = select(ratings.c.item).filter_by(community=community, teaches=True, example=None)
        rated = select(entries.c.item).where(entries.c.community == community, entries.c.item.in_(new))
        item_ids = view.sql.scalars(rated.where(queue.VISIBLE).order_by(entries.c.item)).all()
    added = []
    for item_id in item_ids:
        # Its sender may have erased it meanwhile.
        with suppress(NotFound):
            added.append(add_examples(store, caller, community, item_id, again=False))
    return Kept(images=sum(map(bool, added)), examples=[example for each in added for example in each])


def add_examples(store: Store, caller: Caller, community: str, item_id: str, *, again: bool) -> list[str]:
    """The ids of the new examples. `again` also brings back those that were removed."""
    with ledger.writing(store) as sql:
        view = View(sql, caller, store.clock())
        file = queue.find(view, community, item_id).file
        ids = {row.person: short_id("ex") for row in _unkept(view, community, item_id, again)}
        if not ids:
            return []
        ledger.stage(sql, map(image_key, ids.values()), view.now)
    image = store.blobs.get(file)
    for example_id in ids.values():
        store.blobs.put(image_key(example_id), image)
    added: list[str] = []
    try:
        with store.change(caller, None) as change:
            ledger.lock(change.sql)
            entry = queue.find(change, community, item_id)
            for rating in _unkept(change, community, item_id, again):
                if rating.person in ids and _save(change, entry, rating, ids[rating.person]):
                    added.append(ids[rating.person])
    except NotFound:
        ledger.clear_litter(store, only=map(image_key, ids.values()))
        raise
    if spare := [image_key(example_id) for example_id in ids.values() if example_id not in added]:
        ledger.clear_litter(store, only=spare)
    return added


def follow(view: View, rating: Record) -> list[str]:
    """A changed rating changes its example. Returns the files that this discards."""
    if rating.example is None:
        return []
    if rating.teaches:
        _relabel(view, rating.example, rating)
        return []
    own = (ratings.c.item == rating.item) & (ratings.c.example == rating.example)
    files = erase_examples(_by_queue(view), own, "its rating was changed to one that cannot teach")
    # With none erased, a maintainer has removed it, and the link keeps it from coming back.
    if files:
        _link(view, rating, None)
        left = select(ratings.c.person).filter_by(item=rating.item, community=rating.community)
        if view.sql.scalar(left.join(examples, examples.c.id == ratings.c.example)) is None:
            _set_keep_waits(view, rating, True)
    return files


def erase_withheld(view: View, item_id: str) -> list[str]:
    """A community that may not see an image keeps no copy of it. Returns the files that this discards."""
    held = select(entries.c.community).filter_by(item=item_id, shelf="held")
    theirs = (ratings.c.item == item_id) & ratings.c.community.in_(held)
    return erase_examples(_by_queue(view), theirs, "its image is now withheld from this community")


def erase_examples(change: Change, of_ratings: ColumnElement[bool], because: str) -> list[str]:
    """Returns the files that this discards: their images and their cached features."""
    made = examples.c.id.in_(select(ratings.c.example).where(of_ratings))
    files = []
    for example in change.sql.execute(delete(examples).where(made).returning(examples)).all():
        files += [image_key(example.id), features_key(example.sha256)]
        change.record(
            example.community, "example-removed", f"Removed the example {example.id}, because {because}."
        )
    for file in files:
        ledger.discard(change.sql, file, change.now)
    return files


def _by_queue(view: View) -> Change:
    return Change(view.sql, _QUEUE, view.now, None)


def _set_keep_waits(view: View, rating: Record, waits: bool) -> None:
    view.sql.execute(
        update(entries).filter_by(item=rating.item, community=rating.community).values(keep_waits=waits)
    )


def _unkept(view: View, community: str, item_id: str, again: bool) -> list[Record]:
    query = select(ratings).filter_by(item=item_id, community=community, teaches=True)
    query = query.outerjoin(examples, examples.c.id == ratings.c.example)
    return list(view.sql.execute(query.where((examples.c.id if again else ratings.c.example).is_(None))))


def _save(change: Change, entry: Record, rating: Record, example_id: str) -> bool:
    """False if the same image and prompt came twice, and this rater's example is there already.

    That example then takes the rater's latest word.
    """
    same = {"sha256": entry.file_sha256, "prompt": entry.prompt, "rater": rating.rater}
    _set_keep_waits(change, rating, False)
    if twin := change.sql.execute(select(examples).filter_by(community=entry.community, **same)).first():
        behind = select(func.max(ratings.c.rated_at)).filter_by(
            community=entry.community, person=rating.person, example=twin.id
        )
        if rating.rated_at > (change.sql.scalar(behind) or twin.added_at):
            _relabel(change, twin.id, rating)
        _link(change, rating, twin.id)
        return False
    save(
        change,
        entry.community,
        id=example_id,
        **same,
        **_said(rating),
        added_by=change.caller.name,
        added_at=change.now,
    )
    _link(change, rating, example_id)
    ledger.adopt(change.sql, image_key(example_id))
    change.record(entry.community, "example-added", f"Added the example {example_id} from the review queue.")
    return True


def _said(rating: Record) -> dict[str, Any]:
    return {"labels": rating.labels, "rationale": rating.answers.get("comment")}


def _relabel(view: View, example_id: str, rating: Record) -> None:
    before = view.sql.scalar(select(examples.c.labels).filter_by(id=example_id))
    view.sql.execute(update(examples).filter_by(id=example_id).values(_said(rating)))
    if before is not None and before != rating.labels:
        detail = f"Changed the labels of the example {example_id} to those of a newer rating."
        _by_queue(view).record(rating.community, "example-relabelled", detail)


def _link(view: View, rating: Record, example_id: str | None) -> None:
    which = update(ratings).filter_by(item=rating.item, community=rating.community, person=rating.person)
    view.sql.execute(which.values(example=example_id))

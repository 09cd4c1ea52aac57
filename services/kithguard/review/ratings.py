"""What a rater does: rate, skip, ask for a sighted reviewer, and state their groups."""

from sqlalchemy import delete, insert, select, update

from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, Forbidden, InvalidRequest
from kithguard.registry import tokens
from kithguard.registry.models import person
from kithguard.registry.store import Store, View
from kithguard.registry.tables import Record
from kithguard.review import keeping, ledger, queue, rules
from kithguard.review.models import Item, Profile, Rating
from kithguard.review.tables import entries, profiles, ratings, skips


def rate(store: Store, caller: Caller, community: str, item_id: str, rating: Rating) -> Item:
    """A person has one rating of an item, whichever token they use. A second replaces the first."""
    key = _key(caller, community, item_id)
    with ledger.writing(store) as sql:
        view = View(sql, caller, store.clock())
        entry = queue.find(view, community, item_id)
        version, guideline = queue.guideline_in_use(view, community)
        known = [harm.id for harm in guideline.harms]
        if unknown := [harm for harm in rating.harms if harm not in known]:
            raise InvalidRequest(
                f"{community} has no harm {unknown[0]}. It has: {', '.join(known) or 'none'}."
            )
        _check_basis(entry, rating)
        labels = rules.labels(rating, guideline, ledger.result_of(entry))
        answers = rating.model_dump(include=set(Rating.model_fields), exclude_defaults=True)
        old = sql.execute(delete(ratings).filter_by(**key).returning(ratings)).first()
        if old:
            _check_own(view, old)
        row = insert(ratings).values(
            **key,
            rater=caller.name,
            rated_at=view.now,
            revised=bool(old and (old.revised or (entry.raters > 1 and old.answers != answers))),
            version=version,
            teaches=rating.basis == "image" and bool(labels),
            example=old and old.example,
            labels=labels,
            answers=answers,
        )
        dropped = keeping.follow(view, sql.execute(row.returning(ratings)).one())
        sql.execute(delete(skips).filter_by(**key))
        dropped += _restate(view, item_id)
        item = queue.present(view, community, item_id)
    if dropped:
        ledger.clear_litter(store, only=dropped)
    follows = (item.kept or entry.keep_waits) and not (old and old.example)
    if follows and keeping.add_examples(store, caller, community, item_id, again=False):
        item = item.model_copy(update={"kept": True})
    return item


def skip(store: Store, caller: Caller, community: str, item_id: str) -> None:
    """Takes it off the caller's own lists, and onto `skipped`. Nobody else can tell."""
    with ledger.writing(store) as sql:
        _skip(View(sql, caller, store.clock()), community, item_id)


def ask_sighted(store: Store, caller: Caller, community: str, item_id: str) -> None:
    """Puts it on the `sighted` shelf until someone has rated it from the image. The caller skips it."""
    with ledger.writing(store) as sql:
        view = View(sql, caller, store.clock())
        _skip(view, community, item_id)
        given = sql.scalars(select(ratings.c.answers).filter_by(item=item_id, community=community)).all()
        if any(Rating(**answers).basis == "image" for answers in given):
            raise Conflict(
                "A sighted reviewer has rated it already. You can add your own rating, or skip it."
            )
        sql.execute(update(entries).filter_by(item=item_id, community=community).values(wants_sighted=True))
        dropped = _restate(view, item_id)
    if dropped:
        ledger.clear_litter(store, only=dropped)


def profile(store: Store, caller: Caller, community: str) -> Profile:
    with store.view(caller) as view:
        queue.admit(view, community)
        own = select(profiles.c.groups).filter_by(community=community, person=person(caller.name))
        return Profile(groups=view.sql.scalar(own) or [])


def set_profile(store: Store, caller: Caller, community: str, stated: Profile) -> Profile:
    """It applies to earlier ratings too, so an empty list takes back everything."""
    key = {"community": community, "person": person(caller.name)}
    with ledger.writing(store) as sql:
        queue.admit(View(sql, caller, store.clock()), community)
        sql.execute(delete(profiles).filter_by(**key))
        if stated.groups:
            sql.execute(insert(profiles).values(**key, groups=stated.groups))
    return stated


def _check_basis(entry: Record, rating: Rating) -> None:
    if (rating.decision, rating.basis) != ("allow", "description"):
        return
    if entry.frames > 1:
        raise Conflict(
            "A description is of the first frame only, so it cannot allow an animation. "
            "Judge it from the image, or ask a sighted reviewer."
        )
    if not entry.description:
        raise Conflict(
            "It has no description yet to allow it from. "
            "Have it described in the console, judge it from the image, or ask a sighted reviewer."
        )


def _check_own(view: View, old: Record) -> None:
    """Whoever invites a name anew holds its token, and like names may predate the rule against them."""
    namesake = view.caller.role == "reviewer" and old.rater != view.caller.name
    if namesake or old.rated_at < tokens.last_invited(view):
        raise Forbidden(
            f"{old.rater} rated it with another invitation's token, so that rating stands. "
            "If that is not you, ask a maintainer for a token in a name that tells you apart."
        )


def _restate(view: View, item_id: str) -> list[str]:
    """Returns the files that this discards."""
    ledger.restate(view.sql, item_id, view.now)
    return keeping.erase_withheld(view, item_id)


def _key(caller: Caller, community: str, item_id: str) -> dict[str, str]:
    return {"item": item_id, "community": community, "person": person(caller.name)}


def _skip(view: View, community: str, item_id: str) -> None:
    queue.find(view, community, item_id)
    key = _key(view.caller, community, item_id)
    if not any(view.sql.scalar(select(marks.c.item).filter_by(**key)) for marks in (ratings, skips)):
        view.sql.execute(insert(skips).values(**key))

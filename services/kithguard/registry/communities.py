"""A community as a whole: what it has published, its history, retiring it and recovering it."""

from sqlalchemy import delete, select

from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, Forbidden, NotFound
from kithguard.registry import governance, versions
from kithguard.registry.governance import WEEK, Motion
from kithguard.registry.models import AuditEntry, Community, Status, moment
from kithguard.registry.service import Registry
from kithguard.registry.store import Change, Store, View
from kithguard.registry.tables import approvals, audit, communities, tokens
from kithguard.registry.tokens import mark_revoked


def in_force(registry: Registry) -> list[Community]:
    with registry.database.reading() as sql:
        due = {row.id: row.recovery_due for row in sql.execute(select(communities))}
    return [
        Community(id=name, version=live.version, guideline=live.guideline, recovery_due=due.get(name))
        for name, live in registry.snapshot().communities.items()
    ]


def published(store: Store, caller: Caller, community: str) -> Community:
    with store.view(caller) as view:
        current = view.find(community)
        if current is None or current.published is None:
            raise NotFound(f"No community {community} has a published guideline.")
        if current.retired:
            raise NotFound(f"The community {community} is retired.")
        guideline = versions.parse(versions.load(view, community, current.published))
    return Community(
        id=community, version=current.published, guideline=guideline, recovery_due=current.recovery_due
    )


def status(store: Store, caller: Caller, community: str) -> Status:
    with store.view(caller) as view:
        return describe(view, community)


def trail(store: Store, caller: Caller, community: str | None) -> list[AuditEntry]:
    """With no community, what happened to the tokens of admins and clients."""
    with store.view(caller) as view:
        return entries(view, community)


def entries(view: View, community: str | None) -> list[AuditEntry]:
    if community is not None:
        view.community(community)
    elif view.caller.role != "admin":
        raise Forbidden("Only an admin reads the server's own audit trail.")
    rows = view.sql.execute(select(audit).filter_by(community=community).order_by(audit.c.id))
    return [AuditEntry.model_validate(row) for row in rows]


def set_retired(store: Store, caller: Caller, community: str, retired: bool, reason: str | None) -> Status:
    """Retire a community, so that it checks nothing and loses nothing, or restore it."""
    with store.change(caller, reason) as change:
        number = change.community(community).published
        breadth = None
        if number and not retired:
            row = versions.load(change, community, number)
            breadth = governance.breadth(versions.parse(row), row.ordinary_share)
        current = governance.governed(change, community, admin_has_a_say=bool(breadth))
        if current.retired == retired:
            raise Conflict(f"{community} is {'retired already' if retired else 'not retired'}.")
        verb = "retire" if retired else "restore"
        refusal = governance.decide(
            change, Motion(community, f"{verb} {number}", f"{verb} {community}", breadth)
        )
        if refusal is None:
            change.set(community, retired=retired)
            change.record(community, f"{verb}d", f"{verb.capitalize()}d the community.")
            return describe(change, community)
    raise refusal


def recover(store: Store, caller: Caller, community: str, reason: str | None) -> Status:
    """The first call gives notice. One made seven days later, if uncontested, removes every maintainer."""
    with store.change(caller, reason) as change:
        due = change.community(community).recovery_due
        if caller.role != "admin":
            raise Forbidden("Only an admin recovers a community.")
        if not governance.maintainers(change, community):
            raise Conflict(f"{community} has no maintainer, so an admin acts for it already.")
        if due is None:
            change.set(community, recovery_due=change.now + WEEK)
            detail = (
                f"Gave notice of taking over on {moment(change.now + WEEK)}, unless a maintainer contests."
            )
            change.record(community, "recovery-notice", detail)
        elif change.now < due:
            raise Conflict(f"The maintainers of {community} have until {moment(due)} to contest.")
        else:
            _take_over(change, community)
        return describe(change, community)


def contest(store: Store, caller: Caller, community: str, reason: str | None) -> None:
    with store.change(caller, reason, even_suspended=True) as change:
        due = change.community(community).recovery_due
        if caller.role != "maintainer":
            raise Forbidden(f"Only a maintainer of {community} can contest its recovery.")
        if due is None:
            raise Conflict(f"No admin has given notice of recovering {community}.")
        change.set(community, recovery_due=None)
        change.record(community, "recovery-contested", "Contested the admin's notice of recovery.")


def describe(view: View, community: str) -> Status:
    current = view.community(community)
    return Status(
        id=community,
        version=current.published,
        retired=current.retired,
        maintainers=list(governance.maintainers(view, community).values()),
        undo_to=current.undo_to,
        waiting=governance.waiting(view, community),
        recovery_due=current.recovery_due,
    )


def _take_over(change: Change, community: str) -> None:
    change.set(community, recovery_due=None)
    mark_revoked(change, (tokens.c.community == community) & (tokens.c.role == "maintainer"))
    change.sql.execute(delete(approvals).filter_by(community=community))
    change.record(community, "recovered", "Took the community over, as no maintainer contested the notice.")

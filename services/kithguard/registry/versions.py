"""A guideline's versions: draft, approve, publish and roll back. A version never changes."""

from collections.abc import Collection
from typing import Any

import orjson
from sqlalchemy import delete, func, insert, select

from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, InvalidRequest, NotFound, PreconditionFailed
from kithguard.core.guideline import Guideline
from kithguard.core.guideline_file import GuidelineFile
from kithguard.core.published import Published
from kithguard.core.trained import Trained
from kithguard.registry import governance
from kithguard.registry.diff import describe_changes
from kithguard.registry.diff_training import describe_training
from kithguard.registry.governance import Motion
from kithguard.registry.models import DetectorSummary, Diff, Version, VersionSummary
from kithguard.registry.store import Change, Store, View, require_insider
from kithguard.registry.tables import Record, approvals, communities, publications, versions

# The versions that an If-Match header names; None when there is no condition.
Expected = Collection[str] | None

_CONTENT = versions.c.guideline, versions.c.trained
_SUMMARIES = select(
    *(column for column in versions.c if column.name not in ("guideline", "trained")),
    publications.c.published_at,
).select_from(versions.outerjoin(publications))


def history(store: Store, caller: Caller, community: str) -> list[VersionSummary]:
    with store.view(caller) as view:
        current = view.community(community)
        rows = view.sql.execute(
            _SUMMARIES.where(versions.c.community == community).order_by(versions.c.version)
        )
        return [VersionSummary.model_validate(_summary(row, current), extra="ignore") for row in rows]


def show(store: Store, caller: Caller, community: str, number: int) -> Version:
    with store.view(caller) as view:
        return describe(view, community, number)


def diff(store: Store, caller: Caller, community: str, number: int, against: int | None) -> Diff:
    """Unless told otherwise, against the version that this one was based on."""
    with store.view(caller) as view:
        view.community(community)
        row = load(view, community, number)
        against = against or row.base
        before = released(load(view, community, against)) if against else None
    after = released(row)
    changes = describe_changes(before.guideline if before else None, after.guideline)
    return Diff(version=number, against=against, changes=[*changes, *describe_training(before, after)])


def draft(
    store: Store, caller: Caller, community: str, file: GuidelineFile, expected: Expected, reason: str | None
) -> Version:
    require_insider(caller, community)
    if file.guideline.id != community:
        raise InvalidRequest(f"The guideline's id is {file.guideline.id}, but it was sent to {community}.")
    share = store.ordinary_share(file.guideline)
    with store.change(caller, reason) as change:
        if change.find(community) is None:
            found(change, community)
        current = governance.governed(change, community)
        _check_expected(current, expected)
        base = current.published
        # A new community's file may be a copy of another's, with that one's base still in it.
        if base is not None and file.base is not None and expected is None:
            base = file.base
            if change.sql.scalar(select(publications).filter_by(community=community, version=base)) is None:
                raise Conflict(f"The file's base is version {base}, which {community} never published.")
        trained = released(load(change, community, base)).trained if base else Trained()
        number = add_draft(change, file.guideline, share, base, "Drafted version {}.", trained)
        return describe(change, community, number)


def approve(store: Store, caller: Caller, community: str, number: int, reason: str | None) -> Version:
    with store.change(caller, reason) as change:
        change.community(community)
        row = load(change, community, number)
        motion = _publishing(row)
        _check_open(governance.governed(change, community, admin_has_a_say=bool(motion.breadth)), row)
        governance.approve(change, motion)
        change.record(community, "approved", f"Approved version {number} ({row.content_hash}).", number)
        return describe(change, community, number)


def publish(
    store: Store, caller: Caller, community: str, number: int, expected: Expected, reason: str | None
) -> Version:
    with store.change(caller, reason) as change:
        current = governance.governed(change, community)
        _check_expected(current, expected)
        row = load(change, community, number)
        _check_open(current, row)
        _check_not_retired(current)
        motion = _publishing(row)
        governance.approve(change, motion)
        if needs := governance.lacking(change, motion):
            raise Conflict(f"Version {number} of {community} still needs {' and '.join(needs)}.")
        names = ", ".join(approval.name for approval in governance.approvers(change, motion))
        change.record(community, "published", f"Published version {number}, approved by {names}.", number)
        put_in_force(change, community, number, undo_to=current.published)
        return describe(change, community, number)


def roll_back(
    store: Store, caller: Caller, community: str, earlier: int, expected: Expected, reason: str | None
) -> Version:
    """Copy an earlier published version. The copy is published if it undoes the latest publish."""
    with store.view(caller) as view:
        governance.governed(view, community)
        row = load(view, community, earlier)
    if row.published_at is None:
        raise Conflict(f"Version {earlier} was never published, so there is nothing to go back to.")
    guideline = parse(row)
    share = store.ordinary_share(guideline)
    with store.change(caller, reason) as change:
        current = governance.governed(change, community)
        _check_expected(current, expected)
        _check_not_retired(current)
        if earlier == current.published:
            raise Conflict(f"Version {earlier} is the published version already.")
        detail = f"Drafted version {{}} as a copy of version {earlier}."
        number = add_draft(change, guideline, share, current.published, detail, released(row).trained)
        # An undo waives the second maintainer. It waives the admin only if it reaches no further than now.
        now = parse(load(change, community, current.published)).applies
        reaches_further = not now.always and now != guideline.applies
        needs_admin = caller.role != "admin" and reaches_further and governance.breadth(guideline, share)
        if earlier == current.undo_to and not needs_admin:
            detail = f"Undid version {current.published} by publishing version {number}."
            change.record(community, "rolled-back", detail, number)
            put_in_force(change, community, number, undo_to=None)
        return describe(change, community, number)


def found(change: Change, community: str) -> None:
    change.sql.execute(insert(communities).values(id=community, retired=False))
    change.record(community, "created", f"Created the community {community}.")


def add_draft(
    change: Change,
    guideline: Guideline,
    share: float,
    base: int | None,
    detail: str,
    trained: Trained | None = None,
) -> int:
    """The author counts as having approved it. `detail` has a {} for the new version's number."""
    number = latest(change, guideline.id) + 1
    about = {"author": change.caller.name, "reason": change.reason, "created_at": change.now}
    version = Published(number, guideline, (trained or Trained()).for_harms_of(guideline))
    governance.approve(change, _publishing(save(change, version, share, base, **about)))
    change.record(guideline.id, "drafted", detail.format(number), number)
    return number


def save(change: Change, version: Published, share: float, base: int | None, **about: Any) -> Record:
    row = insert(versions).values(
        community=version.guideline.id,
        version=version.version,
        base=base,
        guideline=orjson.dumps(version.guideline.to_data()).decode(),
        trained=version.trained.model_dump_json() if version.trained.harms else None,
        content_hash=version.content_hash,
        ordinary_share=share,
        **about,
    )
    return change.sql.execute(row.returning(versions)).one()


def put_in_force(change: Change, community: str, number: int, *, undo_to: int | None) -> None:
    change.sql.execute(
        insert(publications).values(community=community, version=number, published_at=change.now)
    )
    change.set(community, published=number, undo_to=undo_to)
    # Every other draft has just lost its base.
    about_drafts = approvals.c.subject.startswith("publish ")
    change.sql.execute(delete(approvals).where(approvals.c.community == community, about_drafts))


def load(view: View, community: str, number: int) -> Record:
    query = _SUMMARIES.add_columns(*_CONTENT)
    if row := view.sql.execute(
        query.where(versions.c.community == community, versions.c.version == number)
    ).first():
        return row
    raise NotFound(f"{community} has no version {number}.")


def latest(view: View, community: str) -> int:
    return view.sql.scalar(select(func.max(versions.c.version)).filter_by(community=community)) or 0


def parse(row: Record) -> Guideline:
    return Guideline.model_validate_json(row.guideline)


def released(row: Record) -> Published:
    return Published(row.version, parse(row), Trained.model_validate_json(row.trained or "{}"))


def _publishing(row: Record) -> Motion:
    return Motion(
        row.community,
        f"publish {row.version} {row.content_hash}",
        f"publish version {row.version}",
        governance.breadth(parse(row), row.ordinary_share),
        lapses_after=None,
    )


def _check_expected(current: Record, expected: Expected) -> None:
    if expected is not None and not (current.published and {"*", str(current.published)} & set(expected)):
        now = f"version {current.published} is published" if current.published else "nothing is published"
        raise PreconditionFailed(f"If-Match does not name the published version of {current.id}: {now}.")


def _check_not_retired(current: Record) -> None:
    if current.retired:
        raise Conflict(f"{current.id} is retired. Restore it first.")


def _check_open(current: Record, row: Record) -> None:
    if row.published_at is not None:
        raise Conflict(f"Version {row.version} of {current.id} has been published already.")
    if row.base != current.published:
        raise Conflict(f"Version {row.version} of {current.id} needs {_new_base(current, row)}.")


def _new_base(current: Record, row: Record) -> str:
    based = f"is based on version {row.base}" if row.base else "was drafted before anything was published"
    return f"drafting again from version {current.published}, which is published now; it {based}"


def _summary(row: Record, current: Record) -> dict[str, Any]:
    state = "published" if row.version == current.published else "superseded" if row.published_at else "draft"
    return {**row._asdict(), "state": state}


def describe(view: View, community: str, number: int) -> Version:
    current = view.community(community)
    row = load(view, community, number)
    motion = _publishing(row)
    if row.published_at is not None:
        needs = []
    elif row.base != current.published:
        needs = [_new_base(current, row)]
    else:
        needs = governance.lacking(view, motion)
    content = released(row)
    more = {
        "id": community,
        "guideline": content.guideline,
        "detectors": DetectorSummary.of(content),
        "approvals": governance.approvers(view, motion),
    }
    return Version.model_validate({**_summary(row, current), **more, "needs": needs}, extra="ignore")

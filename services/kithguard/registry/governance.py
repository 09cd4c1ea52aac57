"""Who may decide for a community, and whose approval a decision needs.

A person is a maintainer while they hold an unrevoked maintainer's token. Suspension and expiry stop a token
and leave its holder a maintainer, so neither hands the community to an admin or to one person.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations, groupby, starmap

from sqlalchemy import delete, insert, or_, select

from kithguard.core.errors import Conflict, Forbidden
from kithguard.core.guideline import Guideline
from kithguard.registry.models import Approval, Proposal, person
from kithguard.registry.store import Change, View
from kithguard.registry.tables import Record, approvals, tokens

WEEK = 7 * 24 * 3600
# A community sees the images that it flags, so routing more than this share also needs an admin.
WIDEST_SHARE = 0.05


@dataclass(frozen=True)
class Motion:
    """Something that a community may decide to do."""

    community: str
    # Names exactly what is approved.
    subject: str
    # Completes "asked to …".
    wording: str
    # Why it needs an admin too.
    breadth: str | None = None
    lapses_after: float | None = WEEK


def breadth(guideline: Guideline, ordinary_share: float) -> str | None:
    if guideline.applies.always:
        return "it applies always"
    if ordinary_share > WIDEST_SHARE:
        return f"it would route {ordinary_share:.1%} of ordinary prompts, which is over {WIDEST_SHARE:.0%}"
    return None


def maintainer_tokens(view: View, community: str) -> list[Record]:
    held = (tokens.c.community == community) & (tokens.c.role == "maintainer") & ~tokens.c.revoked
    return list(view.sql.execute(select(tokens).where(held).order_by(tokens.c.created_at)))


def maintainers(view: View, community: str) -> dict[str, str]:
    """Each maintainer's name, by person."""
    return {person(token.name): token.name for token in maintainer_tokens(view, community)}


def governed(view: View, community: str, *, admin_has_a_say: bool = False) -> Record:
    """A community that the caller may act for."""
    found = view.community(community)
    if view.caller.role == "admin":
        if maintainers(view, community) and not admin_has_a_say:
            raise Forbidden(f"{community} has maintainers, so an admin no longer acts for it.")
    elif view.caller.role != "maintainer":
        raise Forbidden(f"Only a maintainer of {community} can do this.")
    return found


def approve(change: Change, motion: Motion) -> None:
    caller = change.caller
    key = {"community": motion.community, "subject": motion.subject, "token_id": caller.token_id}
    change.sql.execute(delete(approvals).filter_by(**key))
    expires_at = motion.lapses_after and change.now + motion.lapses_after
    change.sql.execute(
        insert(approvals).values(
            **key, name=caller.name, role=caller.role, wording=motion.wording, expires_at=expires_at
        )
    )


def approvers(view: View, motion: Motion) -> list[Approval]:
    return _people([given for given in _standing(view, motion.community) if given.subject == motion.subject])


def waiting(view: View, community: str) -> list[Proposal]:
    subjects = [list(given) for _, given in groupby(_standing(view, community), lambda row: row.subject)]
    return [Proposal(wording=given[0].wording, approvals=_people(given)) for given in subjects]


def lacking(view: View, motion: Motion) -> list[str]:
    """The approvals that the motion still needs."""
    given = [row for row in _standing(view, motion.community) if row.subject == motion.subject]
    agreed = [row for row in given if row.role == "maintainer"]
    needs = _missing_maintainers(maintainer_tokens(view, motion.community), agreed)
    if motion.breadth and not any(row.role == "admin" for row in given):
        needs.append(f"an admin's approval, because {motion.breadth}")
    return needs


def independent(one: Record, other: Record) -> bool:
    """Whether two maintainers' tokens are two people's, and neither could be in the other's hands."""
    return _two_people(one, other) and person(hand(one)) != person(hand(other))


def hand(token: Record) -> str:
    """Who may be holding a token: an invitation passes through the maintainer who seconded it."""
    return str(token.handed_to or token.name)


def _two_people(one: Record, other: Record) -> bool:
    return person(one.name) != person(other.name)


def _missing_maintainers(everyone: Collection[Record], agreed: Collection[Record]) -> list[str]:
    # One token for each kind, so that spare tokens do not multiply the pairs.
    everyone, agreed = (
        {(row.name, row.handed_to): row for row in rows}.values() for rows in (everyone, agreed)
    )
    # Where nobody is left who could confirm a token, two names have to do.
    for are_two in (independent, _two_people):
        if any(starmap(are_two, combinations(everyone, 2))):
            if any(starmap(are_two, combinations(agreed, 2))):
                return []
            able = [token for token in everyone if not agreed or any(are_two(token, row) for row in agreed)]
            names = ", ".join({person(token.name): token.name for token in able}.values())
            return [f"the approval of {'a second maintainer' if agreed else 'two maintainers'} ({names})"]
    return [] if agreed or not everyone else ["the approval of its maintainer"]


def decide(change: Change, motion: Motion) -> Conflict | None:
    """Add the caller's voice. None means that the motion carries.

    The refusal is returned, to be raised after the commit: the voice must be kept.
    """
    approve(change, motion)
    if needs := lacking(change, motion):
        change.record(motion.community, "proposed", f"Asked to {motion.wording}.")
        return Conflict(
            f"Your request to {motion.wording} is recorded. It still needs {' and '.join(needs)}, "
            "given by making the same request within seven days."
        )
    change.sql.execute(delete(approvals).filter_by(community=motion.community, subject=motion.subject))
    return None


def _standing(view: View, community: str) -> list[Record]:
    """An approval falls with the token that gave it, which covers a stolen token and a former maintainer."""
    query = (
        select(approvals, tokens.c.handed_to)
        .outerjoin(tokens, tokens.c.id == approvals.c.token_id)
        .where(
            approvals.c.community == community,
            or_(approvals.c.expires_at.is_(None), approvals.c.expires_at > view.now),
            or_(tokens.c.id.is_(None), ~(tokens.c.revoked | tokens.c.suspended)),
        )
        .order_by(approvals.c.subject, approvals.c.name)
    )
    return list(view.sql.execute(query))


def _people(given: list[Record]) -> list[Approval]:
    return list({(person(row.name), row.role): Approval.model_validate(row) for row in given}.values())

"""Tokens: making, checking and withdrawing them. Only their hashes are stored."""

import secrets
from typing import Literal

from sqlalchemy import ColumnElement, insert, select, update

from kithguard.core.access import Caller, Role, hash_token
from kithguard.core.errors import (
    Conflict,
    Forbidden,
    InvalidRequest,
    NotFound,
    Unauthenticated,
    UnknownCommunity,
)
from kithguard.registry import governance
from kithguard.registry.governance import Motion
from kithguard.registry.models import NewToken, Token, TokenRequest, moment, person
from kithguard.registry.store import Change, Store, View, require_insider, short_id
from kithguard.registry.tables import Record, communities, tokens


def authenticate(store: Store, secret: str | None, *, even_lapsed: bool = False) -> Caller:
    """`even_lapsed` lets in a maintainer whose token is suspended or expired, to contest a recovery."""
    if not secret:
        raise Unauthenticated("This call needs a token, sent as Authorization: Bearer TOKEN.")
    query = select(tokens, communities.c.recovery_due).outerjoin(communities)
    with store.database.reading() as sql:
        token = sql.execute(query.where(tokens.c.hash == hash_token(secret))).first()
    if token is None:
        raise Unauthenticated("The token is not known here.")
    state = _state(token, store.clock())
    still_maintainer = token.role == "maintainer" and state != "revoked"
    if state == "active" or (even_lapsed and still_maintainer):
        return as_caller(token)
    if still_maintainer and token.recovery_due is not None:
        raise Unauthenticated(
            f"The token is {state}, and an admin means to take {token.community} over on "
            f"{moment(token.recovery_due)}. It can still stop that: "
            f"kithguard guideline contest {token.community}"
        )
    raise Unauthenticated(f"The token is {state}.")


def as_caller(token: Record) -> Caller:
    return Caller(token.id, token.name, token.role, token.community, token.expires_at)


def listing(store: Store, caller: Caller) -> list[Token]:
    with store.view(caller) as view:
        query = select(tokens).order_by(tokens.c.created_at, tokens.c.id)
        if caller.role != "admin":
            query = query.where(tokens.c.community == caller.community)
        return [_describe(token, view.now) for token in view.sql.execute(query)]


def create(store: Store, caller: Caller, request: TokenRequest) -> NewToken:
    community = request.community or caller.community
    with store.change(caller, request.reason) as change:
        refusal = handed_to = None
        if request.role in ("client", "admin"):
            if caller.role != "admin":
                raise Forbidden(f"Only an admin can make a token with the role {request.role}.")
        else:
            refusal = _invite(change, community, request)
            handed_to = _handed_to(change, request.name) if request.role == "maintainer" else None
        if refusal is None:
            expires_at = request.expires_in and change.now + request.expires_in
            return issue(change, request.name, request.role, community, expires_at, handed_to=handed_to)
    raise refusal


def issue(
    change: Change,
    name: str,
    role: Role,
    community: str | None = None,
    expires_at: float | None = None,
    *,
    handed_to: str | None = None,
    secret: str | None = None,
) -> NewToken:
    secret = secret or f"kg_{secrets.token_urlsafe(32)}"
    row = insert(tokens).values(
        id=short_id("tok"),
        hash=hash_token(secret),
        name=name,
        role=role,
        community=community,
        created_by=change.caller.name,
        created_at=change.now,
        expires_at=expires_at,
        handed_to=handed_to,
        suspended=False,
        revoked=False,
    )
    token = change.sql.execute(row.returning(tokens)).one()
    change.record(community, "token-created", f"Made {_named(token)}.")
    return NewToken(**dict(_describe(token, change.now)), token=secret)


def rotate(store: Store, caller: Caller, reason: str | None) -> NewToken:
    """Replace all of a maintainer's tokens with one that nobody else has seen, not even their inviter."""
    with store.change(caller, reason) as change:
        if caller.role != "maintainer" or caller.community is None:
            raise Forbidden("Only a maintainer's token is rotated. Revoke the old token and make a new one.")
        handed_to = _handed_to(change, caller.name)
        mark_revoked(change, tokens.c.id.in_(_held_by(change, caller.community, caller.name)))
        return issue(
            change, caller.name, caller.role, caller.community, caller.expires_at, handed_to=handed_to
        )


def confirm(store: Store, caller: Caller, token_id: str, reason: str | None) -> Token:
    """Vouch that a token is in the hands of the maintainer whom it names, who has given you its id."""
    with store.change(caller, reason) as change:
        token = _find(change, token_id)
        if token.handed_to is None or token.revoked:
            raise Conflict(f"The token {token.id} needs no confirming.")
        if caller.role != "maintainer" or not governance.independent(token, _find(change, caller.token_id)):
            raise Forbidden(
                f"It takes a maintainer other than {token.name} and {token.handed_to} to confirm this."
            )
        if person(token.created_by) != person(token.name):
            raise Conflict(
                f"{token.handed_to} has seen this token. Confirm the one that {token.name} rotates it to."
            )
        change.sql.execute(update(tokens).where(tokens.c.id == token.id).values(handed_to=None))
        change.record(token.community, "token-confirmed", f"Confirmed {_named(token)}.")
        return _describe(_find(change, token_id), change.now)


def revoke(store: Store, caller: Caller, token_id: str, reason: str | None) -> Token:
    """An admin cannot revoke a community's tokens over its maintainers' heads, and suspends them instead."""
    with store.change(caller, reason) as change:
        token = _find(change, token_id)
        refusal = None
        if token.revoked:
            pass
        elif caller.role == "admin" and token.community and governance.maintainers(change, token.community):
            _set_suspended(change, token, True)
        elif token.role == "maintainer":
            refusal = _revoke_maintainers_token(change, token)
        else:
            mark_revoked(change, tokens.c.id == token.id)
        if refusal is None:
            return _describe(_find(change, token_id), change.now)
    raise refusal


def suspend(store: Store, caller: Caller, token_id: str, suspended: bool, reason: str | None) -> Token:
    with store.change(caller, reason) as change:
        token = _find(change, token_id)
        if caller.role != "admin":
            raise Forbidden("Only an admin suspends and resumes tokens.")
        if token.revoked:
            raise Conflict(f"The token {token.id} is revoked, which is final.")
        _set_suspended(change, token, suspended)
        return _describe(_find(change, token_id), change.now)


def last_invited(view: View) -> float:
    """When someone else last made a token in the caller's name."""
    own = _namesakes(view, view.caller.community, view.caller.name)
    return max(
        (token.created_at for token in own if person(token.created_by) != person(token.name)), default=0.0
    )


def mark_revoked(change: Change, which: ColumnElement[bool]) -> None:
    revoked = update(tokens).where(which, ~tokens.c.revoked).values(revoked=True).returning(tokens)
    for token in change.sql.execute(revoked).all():
        change.record(token.community, "token-revoked", f"Revoked {_named(token)}.")


def _invite(change: Change, community: str | None, request: TokenRequest) -> Conflict | None:
    if community is None:
        raise InvalidRequest(f"community: is required for a {request.role}")
    require_insider(change.caller, community)
    if change.find(community) is None:
        raise UnknownCommunity(f"There is no community {community}. An admin makes one by drafting it.")
    governance.governed(change, community)
    invited = person(request.name)
    if change.caller.role == "maintainer" and invited == person(change.caller.name):
        return None
    if name := governance.maintainers(change, community).get(invited):
        raise Forbidden(f"{name} is already a maintainer, and nobody else can make a token in that name.")
    _check_name_is_free(change, community, request.name)
    if request.role == "reviewer":
        return None
    return governance.decide(
        change, Motion(community, f"invite {invited}", f"make {request.name} a maintainer")
    )


def _check_name_is_free(view: View, community: str, name: str) -> None:
    """Ratings and groups go by name, so a namesake would get another person's."""
    namesakes = _namesakes(view, community, name)
    apart = "For another person, choose a name that tells them apart."
    for token in namesakes:
        if _state(token, view.now) in ("active", "suspended"):
            raise Conflict(
                f"{token.name} is already a reviewer. {apart} "
                f"To replace their token or make them a maintainer, revoke {token.id} first."
            )
    if namesakes and name not in {token.name for token in namesakes}:
        earlier = namesakes[-1].name
        raise Conflict(
            f'That name counts as {earlier}, a former member. {apart} For them, write "{earlier}".'
        )


def _namesakes(view: View, community: str | None, name: str) -> list[Record]:
    everyones = view.sql.execute(select(tokens).filter_by(community=community).order_by(tokens.c.created_at))
    return [token for token in everyones if person(token.name) == person(name)]


def _handed_to(change: Change, name: str) -> str | None:
    """A sole maintainer decides alone anyway, so only an invitation that took two needs confirming."""
    if change.caller.role != "maintainer":
        return None
    own = _find(change, change.caller.token_id)
    if person(name) == person(own.name):
        return str(own.handed_to) if own.handed_to else None
    return governance.hand(own) if len(governance.maintainers(change, own.community)) > 1 else None


def _revoke_maintainers_token(change: Change, token: Record) -> Conflict | None:
    """Dropping a spare token of one's own changes nothing. Anything else removes a maintainer."""
    governance.governed(change, token.community)
    held = _held_by(change, token.community, token.name)
    if change.caller.token_id in held and len(held) > 1:
        mark_revoked(change, tokens.c.id == token.id)
        return None
    motion = Motion(token.community, f"remove {person(token.name)}", f"remove {token.name} as a maintainer")
    if refusal := governance.decide(change, motion):
        return refusal
    mark_revoked(change, tokens.c.id.in_(held))
    return None


def _held_by(view: View, community: str, name: str) -> list[str]:
    everyones = governance.maintainer_tokens(view, community)
    return [token.id for token in everyones if person(token.name) == person(name)]


def _set_suspended(change: Change, token: Record, suspended: bool) -> None:
    if token.suspended != suspended:
        change.sql.execute(update(tokens).where(tokens.c.id == token.id).values(suspended=suspended))
        done = "suspended" if suspended else "resumed"
        change.record(token.community, f"token-{done}", f"{done.capitalize()} {_named(token)}.")


def _find(view: View, token_id: str) -> Record:
    token = view.sql.execute(select(tokens).where(tokens.c.id == token_id)).first()
    if token is None:
        # Not quoted: people paste the token itself here.
        raise NotFound("No token has that id. `kithguard token list` shows the ids.")
    caller = view.caller
    if caller.role != "admin" and (caller.role, caller.community) != ("maintainer", token.community):
        raise Forbidden("That token does not belong to a community that you maintain.")
    return token


def _state(token: Record, now: float) -> Literal["active", "expired", "suspended", "revoked"]:
    if token.revoked:
        return "revoked"
    if token.suspended:
        return "suspended"
    return "expired" if token.expires_at is not None and token.expires_at <= now else "active"


def _describe(token: Record, now: float) -> Token:
    return Token.model_validate({**token._asdict(), "state": _state(token, now)}, extra="ignore")


def _named(token: Record) -> str:
    return f"the {token.role} token {token.id} of {token.name}"

"""Routes for tokens."""

from typing import Annotated

from fastapi import Path, Response

from kithguard.registry import communities, tokens
from kithguard.registry.api.guard import STEWARDS, Call, ReasonInQuery, Routes
from kithguard.registry.models import AuditEntry, NewToken, Token, TokenRequest, Why, Words

ROUTES = Routes("tokens")

TokenId = Annotated[Words, Path()]
_NEVER_CACHED = {"Cache-Control": "no-store"}


@ROUTES.declare("POST", "/v1/tokens", roles=STEWARDS, takes=TokenRequest, refusals=[409], status_code=201)
async def create_token(call: Call, response: Response) -> NewToken:
    """A new maintainer, where there are two already, is a 409 until a second one makes the same request."""
    response.headers.update(_NEVER_CACHED)
    return await call.write(tokens.create, await call.body(TokenRequest))


@ROUTES.declare("GET", "/v1/tokens", roles=STEWARDS)
async def list_tokens(call: Call) -> list[Token]:
    """All of them for an admin, and the community's own for a maintainer."""
    return await call.read(tokens.listing)


@ROUTES.declare("POST", "/v1/tokens/rotate", roles=["maintainer"], takes=Why, status_code=201)
async def rotate_token(call: Call, response: Response) -> NewToken:
    """Revoke every token in the calling maintainer's name, and make one that nobody else has seen."""
    response.headers.update(_NEVER_CACHED)
    return await call.write(tokens.rotate, (await call.body(Why)).reason)


@ROUTES.declare("POST", "/v1/tokens/{token_id}/confirm", roles=["maintainer"], takes=Why, refusals=[409])
async def confirm_token(call: Call, token_id: TokenId) -> Token:
    """Vouch that a new maintainer, and not the one who passed on the invitation, holds this token."""
    return await call.write(tokens.confirm, token_id, (await call.body(Why)).reason)


@ROUTES.declare("DELETE", "/v1/tokens/{token_id}", roles=STEWARDS, refusals=[409])
async def revoke_token(call: Call, token_id: TokenId, reason: ReasonInQuery = None) -> Token:
    """Revoking another maintainer's token, or one's own last one, removes that person as a maintainer."""
    return await call.write(tokens.revoke, token_id, reason)


@ROUTES.declare("POST", "/v1/tokens/{token_id}/suspend", roles=["admin"], takes=Why, refusals=[409])
async def suspend_token(call: Call, token_id: TokenId) -> Token:
    """Stop a token at once. A maintainer stays a maintainer."""
    return await call.write(tokens.suspend, token_id, True, (await call.body(Why)).reason)


@ROUTES.declare("POST", "/v1/tokens/{token_id}/resume", roles=["admin"], takes=Why, refusals=[409])
async def resume_token(call: Call, token_id: TokenId) -> Token:
    return await call.write(tokens.suspend, token_id, False, (await call.body(Why)).reason)


@ROUTES.declare("GET", "/v1/audit", roles=["admin"])
async def server_audit(call: Call) -> list[AuditEntry]:
    """What happened to the tokens of admins and clients."""
    return await call.read(communities.trail, None)

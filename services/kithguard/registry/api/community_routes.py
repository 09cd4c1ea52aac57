"""Routes for a community as a whole, and for its examples."""

import hashlib
import tempfile
from typing import Annotated

from fastapi import Path, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from kithguard.core import limits
from kithguard.core.intake import decode_base64
from kithguard.registry import archive, communities, examples
from kithguard.registry.api.guard import (
    EVERYONE,
    INSIDERS,
    STEWARDS,
    Call,
    CommunityId,
    ReasonInQuery,
    Routes,
)
from kithguard.registry.models import AuditEntry, Community, Example, ExampleRequest, Status, Why, Words
from kithguard.transport.http import ZIP_UPLOAD, body_chunks, zip_response

ROUTES = Routes("communities")

_COMMUNITY = "/v1/communities/{community}"
_ZIP = {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}
# Base64 takes a third more than the image, and line breaks and the other fields a little besides.
_EXAMPLE_BYTES = limits.IMAGE_BYTES * 3 // 2


@ROUTES.declare("GET", "/v1/communities", roles=EVERYONE)
async def list_communities(call: Call, response: Response) -> list[Community]:
    """Every guideline in force."""
    found = await run_in_threadpool(communities.in_force, call.registry)
    names = " ".join(f"{community.id}:{community.version}" for community in found)
    response.headers["ETag"] = f'"{hashlib.sha256(names.encode()).hexdigest()[:32]}"'
    return found


@ROUTES.declare("GET", _COMMUNITY, roles=EVERYONE, any_community=True)
async def show_community(call: Call, community: CommunityId, response: Response) -> Community:
    """The published guideline. Send its ETag back as If-Match."""
    found = await call.read(communities.published, community)
    response.headers["ETag"] = f'"{found.version}"'
    return found


@ROUTES.declare("GET", _COMMUNITY + "/status", roles=INSIDERS)
async def status(call: Call, community: CommunityId) -> Status:
    """Its maintainers, and what waits for approval."""
    return await call.read(communities.status, community)


@ROUTES.declare("GET", _COMMUNITY + "/audit", roles=INSIDERS)
async def audit(call: Call, community: CommunityId) -> list[AuditEntry]:
    return await call.read(communities.trail, community)


@ROUTES.declare("POST", _COMMUNITY + "/retire", roles=STEWARDS, takes=Why, refusals=[409])
async def retire(call: Call, community: CommunityId) -> Status:
    """Where there are two maintainers, a 409 until a second one makes the same request."""
    return await call.write(communities.set_retired, community, True, (await call.body(Why)).reason)


@ROUTES.declare("POST", _COMMUNITY + "/restore", roles=STEWARDS, takes=Why, refusals=[409])
async def restore(call: Call, community: CommunityId) -> Status:
    """Needs the approvals that publishing the same version would."""
    return await call.write(communities.set_retired, community, False, (await call.body(Why)).reason)


@ROUTES.declare("POST", _COMMUNITY + "/recover", roles=["admin"], takes=Why, refusals=[409])
async def recover(call: Call, community: CommunityId) -> Status:
    """Give notice. Called again after seven days, if nobody has contested, remove every maintainer."""
    return await call.write(communities.recover, community, (await call.body(Why)).reason)


@ROUTES.declare(
    "POST",
    _COMMUNITY + "/contest",
    roles=["maintainer"],
    even_lapsed=True,
    takes=Why,
    refusals=[409],
    status_code=204,
)
async def contest(call: Call, community: CommunityId) -> None:
    """End a notice of recovery. A suspended or expired token can do this too."""
    await call.write(communities.contest, community, (await call.body(Why)).reason)


@ROUTES.declare("GET", _COMMUNITY + "/examples", roles=STEWARDS)
async def list_examples(call: Call, community: CommunityId) -> list[Example]:
    return await call.read(examples.listing, community)


@ROUTES.declare(
    "POST",
    _COMMUNITY + "/examples",
    roles=STEWARDS,
    takes=ExampleRequest,
    refusals=[409, 415],
    status_code=201,
)
async def add_example(call: Call, community: CommunityId) -> Example:
    body = await call.body(ExampleRequest, _EXAMPLE_BYTES)
    image = await run_in_threadpool(decode_base64, body.image)
    return await call.write(examples.add, community, body, image, body.reason)


@ROUTES.declare("DELETE", _COMMUNITY + "/examples/{example}", roles=STEWARDS, status_code=204)
async def remove_example(
    call: Call, community: CommunityId, example: Annotated[Words, Path()], reason: ReasonInQuery = None
) -> None:
    await call.write(examples.remove, community, example, reason)


@ROUTES.declare(
    "GET", _COMMUNITY + "/export", roles=STEWARDS, responses={200: _ZIP}, response_class=StreamingResponse
)
async def export(call: Call, community: CommunityId) -> StreamingResponse:
    """Its versions, audit trail and examples, as a zip file."""
    return await zip_response(f"{community}.zip", lambda file: call.read(archive.export, community, file))


@ROUTES.declare(
    "POST",
    "/v1/imports",
    roles=["admin"],
    takes=ZIP_UPLOAD,
    refusals=[409, 415],
    status_code=201,
)
async def import_community(call: Call, reason: ReasonInQuery = None) -> Status:
    """Create a community from an export."""
    with tempfile.TemporaryFile() as file:
        async for chunk in body_chunks(call.request, archive.ARCHIVE_BYTES):
            await run_in_threadpool(file.write, chunk)
        return await call.write(archive.import_community, file, reason)

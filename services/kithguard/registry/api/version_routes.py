"""Routes for a guideline's versions."""

from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Response
from fastapi.concurrency import run_in_threadpool

from kithguard.core import limits
from kithguard.core.guideline_file import read_guideline
from kithguard.core.trained import Trained
from kithguard.registry import detectors, versions
from kithguard.registry.api.guard import (
    EVERYONE,
    INSIDERS,
    STEWARDS,
    Call,
    CommunityId,
    ReasonInQuery,
    Routes,
)
from kithguard.registry.models import Diff, Preview, Rollback, Version, VersionNumber, VersionSummary, Why
from kithguard.registry.preview import preview
from kithguard.registry.schema import guideline_schema, inlined
from kithguard.transport.http import read_body

ROUTES = Routes("versions")

_VERSIONS = "/v1/communities/{community}/versions"
_VERSION = _VERSIONS + "/{version}"
_FILE = {"schema": inlined(guideline_schema())}
_GUIDELINE_BODY = {"required": True, "content": {"application/json": _FILE, "application/yaml": _FILE}}


async def _expected(
    if_match: Annotated[str | None, Header(description="The ETag of the published version.")] = None,
) -> versions.Expected:
    return (
        None
        if if_match is None
        else {tag.strip().removeprefix("W/").strip('"') for tag in if_match.split(",")}
    )


Number = Annotated[VersionNumber, Path()]
IfMatch = Annotated[versions.Expected, Depends(_expected)]


@ROUTES.declare("GET", "/v1/guideline.schema.json", roles=EVERYONE)
async def schema() -> dict[str, Any]:
    """The JSON Schema of a guideline file."""
    return guideline_schema()


@ROUTES.declare("GET", _VERSIONS, roles=INSIDERS)
async def list_versions(call: Call, community: CommunityId) -> list[VersionSummary]:
    return await call.read(versions.history, community)


@ROUTES.declare(
    "POST", _VERSIONS, roles=STEWARDS, takes=_GUIDELINE_BODY, refusals=[409, 412], status_code=201
)
async def draft(
    call: Call, community: CommunityId, expected: IfMatch, response: Response, reason: ReasonInQuery = None
) -> Version:
    """A guideline, as YAML or JSON, becomes a draft. For a new id, an admin creates the community."""
    file = await run_in_threadpool(read_guideline, await read_body(call.request, limits.GUIDELINE_BYTES))
    version = await call.write(versions.draft, community, file, expected, reason)
    response.headers["Location"] = _VERSION.format(community=community, version=version.version)
    return version


@ROUTES.declare("GET", _VERSION, roles=INSIDERS)
async def show_version(call: Call, community: CommunityId, version: Number) -> Version:
    return await call.read(versions.show, community, version)


@ROUTES.declare("GET", _VERSION + "/diff", roles=INSIDERS)
async def diff(
    call: Call,
    community: CommunityId,
    version: Number,
    against: Annotated[VersionNumber | None, Query()] = None,
) -> Diff:
    """How a version differs from its base, or from another version, in sentences."""
    return await call.read(versions.diff, community, version, against)


@ROUTES.declare("GET", _VERSION + "/detectors", roles=INSIDERS)
async def show_detectors(call: Call, community: CommunityId, version: Number) -> Trained:
    """The version's heads and adapters in full, with a mark of each image that they learned from."""
    return await call.read(detectors.show, community, version)


@ROUTES.declare("POST", _VERSION + "/preview", roles=STEWARDS, refusals=[429])
async def preview_version(call: Call, community: CommunityId, version: Number) -> Preview:
    """What a version would change on the community's examples, compared with the published one."""
    return await preview(call.registry, call.previewer, call.caller, community, version)


@ROUTES.declare("POST", _VERSION + "/approve", roles=STEWARDS, takes=Why, refusals=[409])
async def approve(call: Call, community: CommunityId, version: Number) -> Version:
    return await call.write(versions.approve, community, version, (await call.body(Why)).reason)


@ROUTES.declare("POST", _VERSION + "/publish", roles=STEWARDS, takes=Why, refusals=[409, 412])
async def publish(call: Call, community: CommunityId, version: Number, expected: IfMatch) -> Version:
    """A conflict if an approval is missing, or if the draft's base is no longer the published version."""
    return await call.write(versions.publish, community, version, expected, (await call.body(Why)).reason)


@ROUTES.declare(
    "POST",
    "/v1/communities/{community}/rollback",
    roles=STEWARDS,
    takes=Rollback,
    refusals=[409, 412],
    responses={201: {"model": Version, "description": "The copy is a draft."}},
)
async def roll_back(call: Call, community: CommunityId, expected: IfMatch, response: Response) -> Version:
    """Copy an earlier published version. An undo of the latest publish is in force at once."""
    body = await call.body(Rollback)
    version = await call.write(versions.roll_back, community, body.version, expected, body.reason)
    response.status_code = 201 if version.state == "draft" else 200
    return version

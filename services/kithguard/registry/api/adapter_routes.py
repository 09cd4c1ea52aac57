"""The route that takes a maintainer's own adapter."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, TooLarge
from kithguard.core.guideline import Id
from kithguard.core.trained import ADAPTER_FILES
from kithguard.registry import adapter_upload
from kithguard.registry.api.guard import STEWARDS, Call, CommunityId, ReasonInQuery, Routes
from kithguard.registry.models import Version, VersionNumber
from kithguard.transport.http import body_chunks

ROUTES = Routes("versions")

_FILES = dict(zip(("config", "weights"), ADAPTER_FILES, strict=True))
_EXPECTED = (
    f"Send multipart/form-data with two files: config ({_FILES['config']}) and weights ({_FILES['weights']})."
)
_PARTS = {
    field: {"type": "string", "format": "binary", "description": name} for field, name in _FILES.items()
}
_FORM = {"schema": {"type": "object", "required": list(_FILES), "properties": _PARTS}}
_CONFIG_BYTES = limits.MIB


@ROUTES.declare(
    "POST",
    "/v1/communities/{community}/adapters",
    roles=STEWARDS,
    takes={"required": True, "content": {"multipart/form-data": _FORM}},
    refusals=[409, 429],
    status_code=201,
)
async def upload_adapter(
    call: Call,
    community: CommunityId,
    response: Response,
    harm: Annotated[list[Id] | None, Query(description="The harms that use it. Otherwise all.")] = None,
    version: Annotated[VersionNumber | None, Query(description="Otherwise the published one.")] = None,
    reason: ReasonInQuery = None,
) -> Version:
    """A peft LoRA adapter becomes a draft. It is not measured, so its harms are not validated."""
    source, harms = await call.read(adapter_upload.chosen_harms, community, version, harm or ())
    with tempfile.TemporaryDirectory() as folder:
        await _receive(call.request, Path(folder))
        detectors = await adapter_upload.admit(call.registry, call.previewer, community, harms, Path(folder))
    drafted = await call.write(adapter_upload.draft, community, source, detectors, reason)
    response.headers["Location"] = f"/v1/communities/{community}/versions/{drafted.version}"
    return drafted


async def _receive(request: Request, folder: Path) -> None:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidRequest(_EXPECTED)
    chunks = body_chunks(request, limits.ADAPTER_BYTES)
    try:
        form = await MultiPartParser(request.headers, chunks, max_files=len(_FILES), max_fields=0).parse()
    except MultiPartException as error:
        raise InvalidRequest(f"The form could not be read: {error.message} {_EXPECTED}") from None
    try:
        for field, name in _FILES.items():
            if not isinstance(part := form.get(field), UploadFile):
                raise InvalidRequest(_EXPECTED)
            if field == "config" and (part.size or 0) > _CONFIG_BYTES:
                raise TooLarge(f"The adapter's {name} is over the limit of 1 MiB.")
            with (folder / name).open("wb") as file:
                await run_in_threadpool(shutil.copyfileobj, part.file, file)
    finally:
        await form.close()

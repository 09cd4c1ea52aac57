"""Moderation over REST."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from kithguard.core.access import Caller
from kithguard.core.errors import KithguardError
from kithguard.core.tasks import each
from kithguard.core.verdict import Verdict
from kithguard.gateway import bodies
from kithguard.gateway.bodies import BatchBody, ModerateBody, Reserve
from kithguard.gateway.gate import Gate
from kithguard.gateway.moderator import ITEMS_AT_ONCE, Moderator
from kithguard.transport.http import ProblemBody, problems
from kithguard.transport.observe import CALLER_LEFT

_ERRORS = problems(400, 401, 413, 415, 429, 503)
# Most cached answers are given before this, and so never pay for watching the connection.
_WATCH_AFTER_SECONDS = 0.1


class FailedItem(BaseModel):
    error: ProblemBody


class BatchResults(BaseModel):
    results: list[Verdict | FailedItem]


def routes(moderator: Moderator, gate: Gate) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["moderation"], responses=_ERRORS)

    async def moderate_body(body: ModerateBody, sender: Caller, reserve: Reserve) -> Verdict:
        return await moderator.moderate(await body.to_request(moderator.settings.image_host, reserve), sender)

    @router.post("/moderate", response_model=Verdict, openapi_extra=_describe_one())
    async def moderate(request: Request) -> Response:
        """Moderate one image. Only `allow` means "show it"."""
        sender = await gate.admit(request.headers)
        with moderator.bodies.reservation() as reserve:
            if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                body = await bodies.read_form(request, reserve)
            else:
                body = bodies.validate(
                    ModerateBody, await bodies.read_json(request, bodies.REQUEST_BYTES, reserve)
                )
            return await reply(request, moderate_body(body, sender, reserve))

    @router.post("/moderate/batch", response_model=BatchResults, openapi_extra=_describe_batch())
    async def moderate_batch(request: Request) -> Response:
        """Moderate up to 64 images. Results come in order, and a failed item fails no other."""
        sender = await gate.admit(request.headers)

        async def moderate_item(item: Any) -> Verdict | FailedItem:
            try:
                with moderator.bodies.reservation() as reserve:
                    return await moderate_body(bodies.validate(ModerateBody, item), sender, reserve)
            except KithguardError as error:
                return FailedItem(error=ProblemBody(**error.problem()))

        async def moderate_all(batch: BatchBody) -> BatchResults:
            batch.check_limits()
            return BatchResults(results=await each(moderate_item, batch.items, ITEMS_AT_ONCE))

        with moderator.bodies.reservation() as reserve:
            batch = bodies.validate(BatchBody, await bodies.read_json(request, bodies.BATCH_BYTES, reserve))
            return await reply(request, moderate_all(batch))

    return router


async def reply(request: Request, work: Awaitable[BaseModel]) -> Response:
    """Drops the work if the caller hangs up, so that retries do not pile up in the model's queue."""
    loop = asyncio.get_running_loop()
    watchers: list[asyncio.Task[None]] = []

    async def until_hung_up() -> None:
        await request.receive()
        deadline.reschedule(loop.time())

    timer = loop.call_later(_WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(until_hung_up())))
    try:
        async with asyncio.timeout(None) as deadline:
            return Response((await work).model_dump_json(), media_type="application/json")
    except TimeoutError:
        return Response(status_code=CALLER_LEFT)
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()


def _request_schema(image: dict[str, str]) -> dict[str, Any]:
    schema = ModerateBody.model_json_schema()
    fields = schema["properties"]
    fields["image"] = {**image, "description": fields["image"]["description"]}
    fields["source_image"]["anyOf"] = [image, {"type": "null"}]
    return schema


def describe(schemas: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Bodies are read by hand, to reserve memory first, so FastAPI has to be told their shape."""
    content = {kind: {"schema": schema} for kind, schema in schemas.items()}
    return {"requestBody": {"required": True, "content": content}, "security": [{"HTTPBearer": []}, {}]}


def _describe_one() -> dict[str, Any]:
    upload = _request_schema({"type": "string", "format": "binary"})
    return describe({"application/json": _request_schema({"type": "string"}), "multipart/form-data": upload})


def _describe_batch() -> dict[str, Any]:
    schema = BatchBody.model_json_schema()
    anything_else = {"description": "Anything else is accepted too, and gets an error as its result."}
    schema["properties"]["items"]["items"] = {"anyOf": [_request_schema({"type": "string"}), anything_else]}
    return describe({"application/json": schema})

"""Moderation for OpenAI's SDKs. Every error under /openai takes their shape."""

import logging
from collections.abc import Callable, Coroutine
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from kithguard.core.errors import UNEXPECTED, InvalidRequest, KithguardError, NotFound
from kithguard.core.tasks import each
from kithguard.core.verdict import Verdict
from kithguard.gateway import bodies
from kithguard.gateway.bodies import BatchBody, ModerateBody
from kithguard.gateway.gate import Gate
from kithguard.gateway.moderator import ITEMS_AT_ONCE, Moderator
from kithguard.gateway.openai_shapes import (
    OpenAIError,
    OpenAIRequest,
    OpenAIResponse,
    error_body,
    parse_request,
    response_for,
)
from kithguard.gateway.rest import describe, reply
from kithguard.registry.schema import inlined
from kithguard.transport.http import problem_response
from kithguard.transport.observe import CALLER_LEFT

log = logging.getLogger(__name__)

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": OpenAIError} for status in (400, 401, 413, 415, 429, 503)
}


class _OpenAIRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def with_their_errors(request: Request) -> Response:
            try:
                return await handle(request)
            except KithguardError as error:
                return _error_response(error)
            except ClientDisconnect:
                return Response(status_code=CALLER_LEFT)
            except Exception:  # the server's last resort would answer in our own shape
                log.exception("A call failed.")
                return _error_response(KithguardError(UNEXPECTED))

        return with_their_errors


def routes(moderator: Moderator, gate: Gate) -> APIRouter:
    router = APIRouter(prefix="/openai", tags=["moderation"], responses=_ERRORS, route_class=_OpenAIRoute)
    description = describe({"application/json": _request_schema()})

    @router.post("/v1/moderations", response_model=OpenAIResponse, openapi_extra=description)
    async def moderate_as_openai(request: Request) -> Response:
        """Moderate up to 64 images, in the shape of OpenAI's API. Text parts are the prompt."""
        sender = await gate.admit(request.headers)

        async def moderate_image(place: int) -> Verdict:
            try:
                with moderator.bodies.reservation() as reserve:
                    body = bodies.validate(ModerateBody, items[place])
                    asked = await body.to_request(moderator.settings.image_host, reserve)
                    return await moderator.moderate(asked, sender)
            except KithguardError as error:
                raise error.about(f"input.{place}") if len(items) > 1 else error from None

        async def moderate_all() -> OpenAIResponse:
            BatchBody(items=list(items.values())).check_limits()
            return response_for(await each(moderate_image, list(items), ITEMS_AT_ONCE))

        with moderator.bodies.reservation() as reserve:
            items = parse_request(await bodies.read_json(request, bodies.BATCH_BYTES, reserve)).items()
            return await reply(request, moderate_all())

    @router.api_route("{path:path}", methods=list(HTTPMethod), include_in_schema=False)
    async def anything_else(path: str) -> Response:
        if path != "/v1/moderations":
            raise NotFound("Kithguard serves only POST /openai/v1/moderations. End base_url with /openai/v1.")
        response = _error_response(InvalidRequest("Use POST."))
        response.status_code = HTTPStatus.METHOD_NOT_ALLOWED
        response.headers["Allow"] = "POST"
        return response

    return router


def _error_response(error: KithguardError) -> Response:
    headers = problem_response(error).headers
    del headers["content-type"], headers["content-length"]
    return Response(error_body(error).model_dump_json(), error.status, headers, "application/json")


def _request_schema() -> dict[str, Any]:
    schema = inlined(OpenAIRequest.model_json_schema())
    # It maps each type to a reference.
    del schema["properties"]["input"]["items"]["discriminator"]
    return schema

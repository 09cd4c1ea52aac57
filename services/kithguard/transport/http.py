"""A FastAPI app whose every error is `application/problem+json`."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import ExitStack
from http import HTTPMethod, HTTPStatus
from importlib.metadata import version
from typing import IO, Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, KithguardError, TooLarge, invalid_fields

PROBLEM = "application/problem+json"
# A zip file as a request's body. Many tools can send a file only as plain bytes.
ZIP_UPLOAD = {
    "required": True,
    "content": {
        kind: {"schema": {"type": "string", "format": "binary"}}
        for kind in ("application/zip", "application/octet-stream")
    },
}
_STALL_SECONDS = 30


class ProblemBody(BaseModel):
    title: str
    status: int
    code: str
    detail: str


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, for the API description."""
    content = {PROBLEM: {"schema": ProblemBody.model_json_schema()}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def problem_response(error: KithguardError) -> Response:
    headers = {}
    if error.retry_after is not None:
        headers["Retry-After"] = str(error.retry_after)
    if error.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return Response(orjson.dumps(error.problem()), error.status, headers, PROBLEM)


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        # FastAPI lists a 422 wherever there are parameters; ours answer 400.
        for operations in description["paths"].values():
            for operation in operations.values():
                operation["responses"].pop("422", None)
        components = description.setdefault("components", {})
        components["securitySchemes"] = {"HTTPBearer": {"type": "http", "scheme": "bearer"}}
        return description


def create_app() -> FastAPI:
    # The stock documentation pages load scripts from another host.
    app = _App(title="Kithguard", version=version("kithguard"), docs_url=None, redoc_url=None)

    @app.exception_handler(KithguardError)
    async def ours(_: Request, error: KithguardError) -> Response:
        return problem_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem_response(invalid_fields(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def disconnected(_: Request, error: ClientDisconnect) -> Response:
        return problem_response(InvalidRequest("The connection closed before the request ended."))

    @app.exception_handler(HTTPException)
    async def framework(request: Request, error: HTTPException) -> Response:
        ours = KithguardError(error.detail)
        ours.status = error.status_code
        ours.code = "not_found" if error.status_code == HTTPStatus.NOT_FOUND else InvalidRequest.code
        response = problem_response(ours)
        response.headers.update(error.headers or {})
        if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            # The framework lists only the methods of the path's first route.
            response.headers["Allow"] = ", ".join(each for each in HTTPMethod if _is_served(request, each))
        return response

    return app


def _is_served(request: Request, method: str) -> bool:
    scope = {**request.scope, "method": method}
    return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)


async def body_chunks(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    too_large = TooLarge(f"The request body is over the limit of {limit / limits.MIB:.3g} MiB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0
    chunks = request.stream()
    while True:
        try:
            # A stalled sender would otherwise hold its memory for good.
            async with asyncio.timeout(_STALL_SECONDS):
                chunk = await anext(chunks)
        except StopAsyncIteration:
            return
        except TimeoutError:
            raise InvalidRequest(f"No more of the body arrived for {_STALL_SECONDS} seconds.") from None
        size += len(chunk)
        if size > limit:
            raise too_large
        yield chunk


async def read_body(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in body_chunks(request, limit)])


async def zip_response(name: str, write: Callable[[IO[bytes]], Awaitable[object]]) -> StreamingResponse:
    """Written out first, so that a failure is an error and not a short file."""
    with ExitStack() as until_sending:
        file = until_sending.enter_context(tempfile.TemporaryFile())
        await write(file)
        headers = {"Content-Length": str(file.tell()), "Content-Disposition": f"attachment; filename={name}"}
        until_sending.pop_all()
    return StreamingResponse(_chunks(file), headers=headers, media_type="application/zip")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(limits.MIB):
            yield chunk


def bearer_token(header: str | None) -> str | None:
    scheme, _, token = (header or "").strip().partition(" ")
    return token.strip() or None if scheme.lower() == "bearer" else None

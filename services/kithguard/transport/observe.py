"""Gives every HTTP and gRPC call a request id, a log line and its metrics."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kithguard.core import metrics
from kithguard.core.errors import UNEXPECTED, KithguardError
from kithguard.core.logs import adopt_request_id
from kithguard.transport import rpc
from kithguard.transport.http import problem_response

log = logging.getLogger(__name__)

CALLER_LEFT = 499
_PROBES = {"/healthz", "/readyz", "/metrics"}


class ObservedHttp:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        request_id = adopt_request_id(Headers(scope=scope).get("x-request-id"))
        status = None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"].append((b"x-request-id", request_id.encode()))
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception:  # the framework would answer from outside us, without the id that finds the cause
            if status:
                raise
            log.exception("A call failed.")
            await problem_response(KithguardError(UNEXPECTED))(scope, receive, send_with_id)
        finally:
            # The route's pattern, never the path: a path is the caller's text.
            route = getattr(scope.get("route"), "path", "unknown")
            if route not in _PROBES:
                _record("http", route, status or CALLER_LEFT, started)


@asynccontextmanager
async def observed_call(context: rpc.Context, method: str, *, quiet: bool = False) -> AsyncIterator[None]:
    """Also turns an error into the call's status."""
    started = time.perf_counter()
    adopt_request_id(rpc.header(context, "x-request-id"))
    status = 200
    try:
        yield
    except KithguardError as error:
        status = error.status
        await rpc.abort(context, error)
    except asyncio.CancelledError:
        status = CALLER_LEFT
        raise
    except grpc.aio.AbortError:
        status = 401
        raise
    except Exception:  # gRPC would otherwise send the exception's text to the caller
        status = 500
        log.exception("A call failed.")
        await rpc.abort(context, KithguardError(UNEXPECTED))
    finally:
        if not quiet:
            _record("grpc", method, status, started)


def _record(interface: str, route: str, status: int, started: float) -> None:
    seconds = time.perf_counter() - started
    metrics.REQUESTS.labels(interface, route, status).inc()
    metrics.REQUEST_SECONDS.labels(interface, route).observe(seconds)
    log.info("Answered.", extra={"fields": {"route": route, "status": status, "seconds": round(seconds, 4)}})

"""Runs one process's HTTP and gRPC ports, with health and metrics, and drains them on a signal."""

import asyncio
import signal
import socket
import ssl
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import uvicorn
from fastapi import Response
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from kithguard.core.errors import InvalidRequest, KithguardError, Unavailable
from kithguard.core.settings import ListenSettings
from kithguard.core.tasks import in_background
from kithguard.transport import rpc
from kithguard.transport.http import create_app, problems
from kithguard.transport.observe import ObservedHttp

_FINISH_SECONDS = 120
# Longer than the idle time-outs of common load balancers, so that they close a connection before we do.
_KEEP_ALIVE_SECONDS = 75


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are ours, since gRPC has to drain too."""
        yield


class Server:
    """Takes its ports at once, so that a clash is reported before a model loads."""

    def __init__(self, listen: ListenSettings, *, rebalance: bool = False, finish_calls: bool = True) -> None:
        _check_certificate(listen)
        self._listen = listen
        # A watch stream never finishes by itself.
        self._grpc_grace = _FINISH_SECONDS if finish_calls else None
        self.app = create_app()
        self.app.add_middleware(ObservedHttp)
        # Ending old connections makes callers look the name up again, and so find new replicas.
        self.grpc = rpc.create_server([("grpc.max_connection_age_ms", 30_000)] if rebalance else [])
        self._socket = _bind(listen)
        self.grpc_address = rpc.address(listen.host, rpc.bind(self.grpc, listen))
        scheme = "https" if listen.tls_cert else "http"
        self.url = f"{scheme}://{rpc.address(listen.host, self._socket.getsockname()[1])}"
        self._stopping = asyncio.Event()

    def add_health(self, ready: Callable[[], Awaitable[object]], services: Sequence[str]) -> None:
        """`ready` raises a KithguardError while the process cannot do its job."""
        self._ready = ready
        self._services = services
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.grpc)
        reflection.enable_server_reflection(
            [*services, health.SERVICE_NAME, reflection.SERVICE_NAME], self.grpc
        )

        @self.app.get("/healthz", tags=["operations"])
        async def alive() -> dict[str, str]:
            return {"status": "ok"}

        @self.app.get("/readyz", tags=["operations"], responses=problems(503))
        async def is_ready() -> dict[str, str]:
            await self._check_ready()
            return {"status": "ok"}

        @self.app.get("/metrics", tags=["operations"], response_class=_Metrics)
        def metrics() -> Response:
            return _Metrics(generate_latest())

    async def run(self, started: Callable[[], Awaitable[None]]) -> None:
        config = uvicorn.Config(
            self.app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_lame_duck=self._listen.drain,
            timeout_graceful_shutdown=_FINISH_SECONDS,
            ssl_certfile=self._listen.tls_cert,
            ssl_keyfile=self._listen.tls_key,
        )
        http = _Uvicorn(config)
        self._take_signals()
        await self._report_health()
        await self.grpc.start()
        self._socket.listen(config.backlog)
        serving = asyncio.create_task(http.serve([self._socket]))
        async with in_background(self._keep_reporting_health()):
            try:
                await started()
                await self._stopping.wait()
            finally:
                self._stopping.set()
                http.should_exit = True
                await self._report_health()
                await asyncio.sleep(self._listen.drain)
                await asyncio.gather(serving, self.grpc.stop(self._grpc_grace))

    async def pause(self, seconds: float) -> bool:
        """For a process that must wait before it can `run`. False if it is told to stop."""
        self._take_signals()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        return not self._stopping.is_set()

    def _take_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._on_signal, number)

    def _on_signal(self, number: int) -> None:
        self._stopping.set()
        # A second one ends the process at once.
        asyncio.get_running_loop().remove_signal_handler(number)
        signal.signal(number, signal.SIG_DFL)

    async def _check_ready(self) -> None:
        if self._stopping.is_set():
            raise Unavailable("The service is shutting down.")
        await self._ready()

    async def _report_health(self) -> None:
        status = health_pb2.HealthCheckResponse.NOT_SERVING
        with suppress(KithguardError):
            await self._check_ready()
            status = health_pb2.HealthCheckResponse.SERVING
        for service in ("", *self._services):
            await self._health.set(service, status)

    async def _keep_reporting_health(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            await self._report_health()


class _Metrics(Response):
    media_type = CONTENT_TYPE_PLAIN_0_0_4


def _check_certificate(listen: ListenSettings) -> None:
    if not (listen.tls_cert or listen.tls_key):
        return
    if not (listen.tls_cert and listen.tls_key):
        raise InvalidRequest("TLS needs both --tls-cert and --tls-key.")
    try:
        # Without a password, an encrypted key would make OpenSSL wait for one on the terminal.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(listen.tls_cert, listen.tls_key, "")
    except ssl.SSLError:
        raise InvalidRequest(
            "--tls-cert and --tls-key must be a PEM certificate and its matching, unencrypted PEM key."
        ) from None
    except OSError as error:
        raise InvalidRequest(f"Cannot read --tls-cert and --tls-key: {error.strerror}.") from None


def _bind(listen: ListenSettings) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in listen.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((listen.host, listen.port))
    except OSError as error:
        listener.close()
        where = rpc.address(listen.host, listen.port)
        raise Unavailable(
            f"Cannot listen on {where}: {error.strerror}. Choose another --port or --host."
        ) from None
    return listener

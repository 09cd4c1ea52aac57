"""gRPC servers and channels that carry our errors across."""

import hmac
import os
import re
import ssl
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import grpc

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, KithguardError, Unauthenticated, Unavailable, error_for
from kithguard.core.logs import request_id
from kithguard.core.settings import ListenSettings, PeerSettings
from kithguard.transport.http import bearer_token

Context = grpc.aio.ServicerContext[Any, Any]

# An image and its source, each a little over its limit, so that the refusal is ours and names the cause.
_MESSAGE_BYTES = 2 * limits.IMAGE_BYTES + 2 * limits.MIB
_CODE = "kithguard-code"
_STATUSES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    404: grpc.StatusCode.NOT_FOUND,
    409: grpc.StatusCode.ABORTED,
    412: grpc.StatusCode.FAILED_PRECONDITION,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    415: grpc.StatusCode.INVALID_ARGUMENT,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    503: grpc.StatusCode.UNAVAILABLE,
}


async def abort(context: Context, error: KithguardError) -> NoReturn:
    trailers = [(_CODE, error.code)]
    if error.retry_after is not None:
        trailers.append(("retry-after", str(error.retry_after)))
    await context.abort(_STATUSES.get(error.status, grpc.StatusCode.INTERNAL), error.detail, tuple(trailers))


def translate(error: grpc.aio.AioRpcError) -> KithguardError:
    """The error that the other service raised or, if it never answered, Unavailable."""
    trailers, details = error.trailing_metadata() or grpc.aio.Metadata(), error.details() or ""
    if code := trailers.get(_CODE):
        raised = error_for(str(code), details)
        if wait := trailers.get("retry-after"):
            raised.retry_after = int(wait)
        return raised
    # gRPC's words tell a refused connection from a bad certificate. Callers need not learn the address.
    cause = re.sub(r"ipv[46]:\S+ ?", "", details.rpartition("last error: ")[2])
    return Unavailable(f"The service did not answer ({cause or error.code().name}).")


def header(context: Context, name: str) -> str | None:
    return next((str(value) for key, value in context.invocation_metadata() or () if key == name), None)


async def require_service_token(context: Context, expected: str) -> None:
    given = bearer_token(header(context, "authorization")) or ""
    if not hmac.compare_digest(given.encode(), expected.encode()):
        await abort(context, Unauthenticated("The service token is missing or wrong."))


def credentials(token: str) -> tuple[tuple[str, str], ...]:
    """The metadata of a call to another service."""
    return ("authorization", f"Bearer {token}"), ("x-request-id", request_id.get() or "")


def create_server(options: Sequence[tuple[str, Any]] = ()) -> grpc.aio.Server:
    # gRPC's own log lines are not JSON. A failed call's cause reaches ours through `translate`.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    return grpc.aio.server(
        options=[
            ("grpc.max_receive_message_length", _MESSAGE_BYTES),
            # Otherwise a second server binds the same port silently and takes half the calls.
            ("grpc.so_reuseport", 0),
            ("grpc.http2.min_ping_interval_without_data_ms", 1000),
            *options,
        ]
    )


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def bind(server: grpc.aio.Server, listen: ListenSettings) -> int:
    where = address(listen.host, listen.grpc_port)
    try:
        if listen.tls_cert and listen.tls_key:
            pair = (listen.tls_key.read_bytes(), listen.tls_cert.read_bytes())
            return server.add_secure_port(where, grpc.ssl_server_credentials([pair]))
        return server.add_insecure_port(where)
    except RuntimeError:
        raise Unavailable(f"Cannot listen on {where}. If it is in use, choose another --grpc-port.") from None


def open_channel(address: str, peers: PeerSettings) -> grpc.aio.Channel:
    """A channel that balances over every address of a name, and notices a dead peer within seconds."""
    if not re.fullmatch(r"[^/\s]+:[0-9]+", address):
        raise InvalidRequest(f"{address} should be a service's gRPC HOST:PORT, such as localhost:50051.")
    options = [
        ("grpc.lb_policy_name", "round_robin"),
        ("grpc.max_receive_message_length", -1),
        ("grpc.enable_http_proxy", 0),
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.initial_reconnect_backoff_ms", 200),
        ("grpc.min_reconnect_backoff_ms", 2000),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.dns_min_time_between_resolutions_ms", 1000),
        ("grpc.keepalive_time_ms", 5000),
        ("grpc.keepalive_timeout_ms", 5000),
        ("grpc.http2.ping_timeout_ms", 5000),
        ("grpc.http2.max_pings_without_data", 0),
    ]
    if peers.tls_ca:
        return grpc.aio.secure_channel(address, _trusting(peers.tls_ca), options)
    return grpc.aio.insecure_channel(address, options)


def _trusting(authorities: Path) -> grpc.ChannelCredentials:
    try:
        # gRPC takes any bytes, and then fails every call.
        ssl.create_default_context(cafile=authorities)
    except ssl.SSLError:
        raise InvalidRequest(f"--tls-ca: {authorities} holds no PEM certificate.") from None
    except OSError as error:
        raise InvalidRequest(f"--tls-ca: cannot read {authorities}: {error.strerror}.") from None
    return grpc.ssl_channel_credentials(authorities.read_bytes())

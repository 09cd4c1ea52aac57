"""Follows a registry in another process. Imports no database code."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from typing import cast

import grpc
from pydantic import ValidationError

from kithguard.core.access import Caller, Role
from kithguard.core.errors import Unavailable
from kithguard.core.guideline import Guideline
from kithguard.core.published import Published
from kithguard.core.snapshot import Snapshot
from kithguard.core.trained import Trained
from kithguard.transport.rpc import credentials, translate
from kithguard.v1.registry_pb2 import AdapterRequest, RegistryChange, WatchRequest
from kithguard.v1.registry_pb2_grpc import RegistryStub

# Five missed heartbeats.
_SILENCE_SECONDS = 10.0
_ADAPTER_SECONDS = 300.0


async def remote_watch(
    channel: grpc.aio.Channel, token: str, *, silence: float = _SILENCE_SECONDS
) -> AsyncGenerator[Snapshot]:
    """Like `watch`. It never ends quietly: a stream that is refused, breaks or goes silent is Unavailable."""
    stream = RegistryStub(channel).Watch(WatchRequest(), metadata=credentials(token))  # type: ignore[no-untyped-call]
    communities: dict[str, Published] = {}
    callers: dict[str, Caller] = {}
    snapshot = None
    try:
        while isinstance(change := await asyncio.wait_for(stream.read(), silence), RegistryChange):
            if not change.HasField("revision"):
                _apply(change, communities, callers)
                snapshot = None
                continue
            snapshot = snapshot or Snapshot(change.revision, dict(sorted(communities.items())), dict(callers))
            yield snapshot
        raise Unavailable("The registry ended the watch.")
    except TimeoutError:
        raise Unavailable(f"The registry has been silent for {silence:g} seconds.") from None
    except grpc.aio.AioRpcError as error:
        raise Unavailable(f"Cannot watch the registry: {translate(error).detail}") from None
    except ValidationError:
        raise Unavailable(
            "The registry sent a guideline that this Kithguard cannot read; upgrade it."
        ) from None
    finally:
        stream.cancel()


async def remote_adapter(
    channels: Sequence[grpc.aio.Channel], token: str, content_hash: str
) -> dict[str, bytes]:
    reason = "The detector has no --registry."
    for channel in channels:
        try:
            reply = await RegistryStub(channel).GetAdapter(  # type: ignore[no-untyped-call]
                AdapterRequest(content_hash=content_hash),
                metadata=credentials(token),
                timeout=_ADAPTER_SECONDS,
            )
        except grpc.aio.AioRpcError as error:
            reason = translate(error).detail
        else:
            return dict(reply.files)
    raise Unavailable(reason)


def _apply(change: RegistryChange, communities: dict[str, Published], callers: dict[str, Caller]) -> None:
    match change.WhichOneof("change"):
        case "published":
            guideline = Guideline.model_validate_json(change.published.guideline_json)
            trained = Trained.model_validate_json(change.published.trained_json or b"{}")
            communities[guideline.id] = Published(change.published.version, guideline, trained)
        case "withdrawn_community":
            del communities[change.withdrawn_community]
        case "token":
            token = change.token
            expires_at = token.expires_at if token.HasField("expires_at") else None
            role = cast(Role, token.role)
            callers[token.hash] = Caller(
                token.token_id, token.name, role, token.community or None, expires_at
            )
        case "withdrawn_token_hash":
            del callers[change.withdrawn_token_hash]

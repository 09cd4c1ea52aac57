"""Serves gateways and detectors in other processes."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from dataclasses import asdict

import grpc
import orjson

from kithguard.core.errors import InvalidRequest, KithguardError
from kithguard.core.snapshot import Snapshot
from kithguard.registry.detectors import fetch_adapter
from kithguard.registry.service import Registry
from kithguard.registry.watch import watch
from kithguard.transport.observe import observed_call
from kithguard.transport.rpc import Context, abort, require_service_token
from kithguard.v1 import registry_pb2_grpc
from kithguard.v1.registry_pb2 import (
    AdapterFiles,
    AdapterRequest,
    PublishedGuideline,
    RegistryChange,
    TokenInForce,
    WatchRequest,
)

SERVICE_NAME = "kithguard.v1.Registry"


def add_watch_service(server: grpc.aio.Server, registry: Registry, service_token: str) -> None:
    if not service_token:
        raise InvalidRequest("The registry needs a service token in order to serve gateways.")
    service = _Service(registry, service_token)
    registry_pb2_grpc.add_RegistryServicer_to_server(service, server)  # type: ignore[no-untyped-call]


class _Service(registry_pb2_grpc.RegistryServicer):
    def __init__(self, registry: Registry, service_token: str) -> None:
        self._registry = registry
        self._service_token = service_token

    async def Watch(self, request: WatchRequest, context: Context) -> AsyncIterator[RegistryChange]:
        await require_service_token(context, self._service_token)
        sent = Snapshot(0, {}, {})
        try:
            async with aclosing(watch(self._registry)) as snapshots:
                async for snapshot in snapshots:
                    for change in _changes(sent, snapshot):
                        yield change
                    sent = snapshot
        except KithguardError as error:
            await abort(context, error)

    async def GetAdapter(self, request: AdapterRequest, context: Context) -> AdapterFiles:
        async with observed_call(context, "Registry/GetAdapter"):
            await require_service_token(context, self._service_token)
            return AdapterFiles(files=await fetch_adapter(self._registry.blobs, request.content_hash))


def _changes(before: Snapshot, after: Snapshot) -> Iterator[RegistryChange]:
    """One small message for each change, so that no number of communities is too many."""
    if after is not before:
        for name in before.communities.keys() - after.communities.keys():
            yield RegistryChange(withdrawn_community=name)
        for name, live in after.communities.items():
            if before.communities.get(name) is not live:
                published = PublishedGuideline(
                    version=live.version,
                    guideline_json=orjson.dumps(live.guideline.to_data()),
                    trained_json=live.trained.model_dump_json().encode(),
                )
                yield RegistryChange(published=published)
        for token_hash in before.callers_by_token_hash.keys() - after.callers_by_token_hash.keys():
            yield RegistryChange(withdrawn_token_hash=token_hash)
        for token_hash, caller in after.callers_by_token_hash.items():
            if before.callers_by_token_hash.get(token_hash) != caller:
                yield RegistryChange(token=TokenInForce(hash=token_hash, **asdict(caller)))
    yield RegistryChange(revision=after.revision)

"""Builds the objects that commands and processes share. Heavy libraries load only where they are used."""

import signal
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

from kithguard import guidelines
from kithguard.cli.allocator import import_for_good, keep_few_kernels, keep_working_memory
from kithguard.core.errors import InvalidRequest
from kithguard.core.published import Published
from kithguard.core.settings import GatewaySettings, ModelSettings, PeerSettings, StoreSettings
from kithguard.core.snapshot import Snapshot
from kithguard.detector.base import Detector
from kithguard.detector.batching import BatchingDetector
from kithguard.detector.shelf import AdapterShelf, FetchAdapter
from kithguard.engines.base import Engine
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.moderator import Moderator
from kithguard.gateway.routing import ordinary_share

if TYPE_CHECKING:
    from kithguard.registry.service import Registry


def open_detector(settings: ModelSettings, adapters: FetchAdapter | None = None) -> Detector:
    shelf = AdapterShelf(settings.adapter_dir, adapters) if adapters else None
    return BatchingDetector(_open_engine(settings), settings.max_queue, shelf)


def stored_adapters(store: StoreSettings) -> FetchAdapter:
    async def fetch(content_hash: str) -> dict[str, bytes]:
        from kithguard.registry.blobs import Blobs
        from kithguard.registry.detectors import fetch_adapter

        return await fetch_adapter(Blobs(store), content_hash)

    return fetch


def _open_engine(settings: ModelSettings) -> Engine:
    if settings.engine == "vllm":
        from kithguard.engines.vllm import VllmEngine

        return VllmEngine(settings)
    if settings.engine_url:
        raise InvalidRequest("--engine-url is only for --engine vllm.")
    if sys.stderr.isatty():
        print("Loading the model…", file=sys.stderr)
    # Nothing needs tidying yet, and a download or load on the model's thread cannot be stopped politely.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        keep_few_kernels()
        import_for_good("kithguard.engines.local")
        from kithguard.engines.local import LocalEngine

        keep_working_memory()
        return LocalEngine(settings)
    finally:
        signal.signal(signal.SIGINT, handler)


def connect_detectors(entries: Sequence[str], peers: PeerSettings) -> tuple[Detector, dict[str, Detector]]:
    """The default pool, and each listed community's own. Communities with the same addresses share a pool."""
    from kithguard.detector.remote import RemoteDetector

    addresses: dict[str, set[str]] = {"": set()}
    for entry in entries:
        community, _, address = entry.rpartition("=")
        addresses.setdefault(community.strip(), set()).add(address.strip())
    pools: dict[frozenset[str], Detector] = {}
    for community, replicas in addresses.items():
        if frozenset(replicas) not in pools:
            pools[frozenset(replicas)] = RemoteDetector(community or "default", sorted(replicas), peers)
    own = {community: pools[frozenset(replicas)] for community, replicas in addresses.items()}
    return own.pop(""), own


@contextmanager
def open_registry(settings: StoreSettings) -> Iterator["Registry"]:
    from kithguard.registry.service import Registry

    registry = Registry.open(settings, ordinary_share=ordinary_share)
    try:
        yield registry
    finally:
        registry.close()


def built_in_snapshot() -> Snapshot:
    return Snapshot(0, {guideline.id: Published(1, guideline) for guideline in guidelines.built_in()}, {})


@asynccontextmanager
async def open_moderator(
    model: ModelSettings,
    gateway: GatewaySettings,
    snapshot: Snapshot | None = None,
    store: StoreSettings | None = None,
) -> AsyncIterator[Moderator]:
    """A moderator in this process that always judges by one snapshot. Adapters come from `store`."""
    catalog = Catalog(clock=lambda: 0)
    await catalog.update(snapshot or built_in_snapshot())
    moderator = Moderator(catalog, gateway, open_detector(model, stored_adapters(store) if store else None))
    try:
        yield moderator
    finally:
        await moderator.aclose()

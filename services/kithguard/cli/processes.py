"""The long-running processes. `serve` joins in one process the very objects that the others split."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING

from kithguard.cli import wiring
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import (
    GatewaySettings,
    ListenSettings,
    ModelSettings,
    PeerSettings,
    StoreSettings,
    UpstreamSettings,
)
from kithguard.core.tasks import in_background
from kithguard.detector.service import DetectorService
from kithguard.gateway import rest
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.gate import Gate, is_loopback
from kithguard.gateway.grpc_api import ModerationService
from kithguard.gateway.moderator import Moderator
from kithguard.registry.remote import remote_watch
from kithguard.transport import rpc
from kithguard.transport.server import Server

if TYPE_CHECKING:
    from kithguard.registry.service import Registry

log = logging.getLogger(__name__)


async def run_all(
    listen: ListenSettings,
    store: StoreSettings,
    model: ModelSettings,
    settings: GatewaySettings,
    *,
    demo: bool,
) -> None:
    from kithguard.cli.welcome import welcome
    from kithguard.registry.watch import watch

    server = Server(listen)
    with wiring.open_registry(store) as registry:
        catalog = Catalog()
        await catalog.update(registry.snapshot())
        _check_switches(settings, catalog)
        async with (
            aclosing(Moderator(catalog, settings, wiring.open_detector(model))) as moderator,
            in_background(catalog.follow(lambda: watch(registry))),
        ):
            mount_all(server, registry, moderator, open_to_loopback=is_loopback(listen.host))
            await _run(server, lambda: welcome(server, moderator, listen, store, demo=demo))


def mount_all(server: Server, registry: "Registry", moderator: Moderator, *, open_to_loopback: bool) -> None:
    async def catch_up() -> None:
        """So that a new token or version works on the very next request."""
        await moderator.catalog.update(await asyncio.to_thread(registry.snapshot))

    _mount_gateway(server, moderator, open_to_loopback=open_to_loopback)
    _mount_registry(server, registry, moderator, catch_up)


async def run_gateway(
    listen: ListenSettings, peers: PeerSettings, upstream: UpstreamSettings, settings: GatewaySettings
) -> None:
    token = peers.required_token()
    if not upstream.registry or all("=" in entry for entry in upstream.detector):
        raise InvalidRequest("A gateway needs --registry HOST:PORT and a default --detector HOST:PORT.")
    server = Server(listen)
    channels = itertools.cycle([rpc.open_channel(address, peers) for address in upstream.registry])
    catalog = Catalog()
    async with (
        aclosing(
            Moderator(catalog, settings, *wiring.connect_detectors(upstream.detector, peers))
        ) as moderator,
        in_background(catalog.follow(lambda: remote_watch(next(channels), token))),
    ):
        _mount_gateway(server, moderator, open_to_loopback=False)
        await _run(server)


async def run_detector(listen: ListenSettings, peers: PeerSettings, model: ModelSettings) -> None:
    token = peers.required_token()
    server = Server(listen, rebalance=True)
    async with aclosing(wiring.open_detector(model)) as detector:
        DetectorService(detector, token).add_to(server.grpc)
        server.add_health(detector.info, ["kithguard.v1.Detector"])
        await _run(server)


async def run_registry(
    listen: ListenSettings, peers: PeerSettings, store: StoreSettings, upstream: UpstreamSettings
) -> None:
    from kithguard.registry.rpc import SERVICE_NAME, add_watch_service

    token = peers.required_token()
    server = Server(listen, finish_calls=False)
    detectors = wiring.connect_detectors(upstream.detector, peers)
    with wiring.open_registry(store) as registry:
        # Only previews use it, and they name their own guidelines.
        async with aclosing(Moderator(Catalog(), GatewaySettings(), *detectors)) as moderator:
            _mount_registry(server, registry, moderator, _nothing)
            add_watch_service(server.grpc, registry, token)
            server.add_health(lambda: asyncio.to_thread(registry.snapshot), [SERVICE_NAME])
            await _run(server)


def _mount_gateway(server: Server, moderator: Moderator, *, open_to_loopback: bool) -> None:
    gate = Gate(moderator.catalog, open_to_loopback=open_to_loopback)
    server.app.include_router(rest.routes(moderator, gate))
    ModerationService(moderator, gate).add_to(server.grpc)
    server.add_health(moderator.check_ready, ["kithguard.v1.Moderation"])


def _mount_registry(
    server: Server, registry: "Registry", moderator: Moderator, on_change: Callable[[], Awaitable[None]]
) -> None:
    from kithguard.evaluation.preview import ModelPreviewer
    from kithguard.registry.api import routes

    server.app.include_router(routes(registry, ModelPreviewer(moderator), on_change))


def _check_switches(settings: GatewaySettings, catalog: Catalog) -> None:
    """Only a warning: a community may be put in shadow before its first publish."""
    for id_ in {*settings.off, *settings.shadow} - catalog.rules().communities.keys():
        log.warning("--off or --shadow names %s, which is not a published community.", id_)


async def _nothing() -> None:
    pass


async def _run(server: Server, welcome: Callable[[], Awaitable[None]] = _nothing) -> None:
    async def started() -> None:
        log.info("Listening.", extra={"fields": {"url": server.url, "grpc": server.grpc_address}})
        await welcome()

    await server.run(started)

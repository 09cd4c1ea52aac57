"""The long-running processes. `serve` joins in one process the very objects that the others split."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import grpc

from kithguard.cli import wiring
from kithguard.cli.allocator import return_frames_to_the_system
from kithguard.core.access import is_loopback
from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import (
    GatewaySettings,
    ListenSettings,
    ModelSettings,
    PeerSettings,
    ReviewSettings,
    StoreSettings,
    TrainerSettings,
    UpstreamSettings,
)
from kithguard.core.tasks import in_background
from kithguard.detector.service import DetectorService
from kithguard.gateway import openai_api, queue_routes, rest
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.gate import Gate
from kithguard.gateway.grpc_api import ModerationService
from kithguard.gateway.moderator import Moderator
from kithguard.registry.remote import remote_adapter, remote_watch
from kithguard.review.remote import RemoteDesk
from kithguard.transport import rpc
from kithguard.transport.server import Server

if TYPE_CHECKING:
    from kithguard.registry.service import Registry

log = logging.getLogger(__name__)

Opened = TypeVar("Opened")


async def run_all(
    listen: ListenSettings,
    store: StoreSettings,
    model: ModelSettings,
    settings: GatewaySettings,
    review: ReviewSettings,
    *,
    trainer: TrainerSettings,
    demo: bool,
) -> None:
    from kithguard.cli.review_wiring import running_queue
    from kithguard.cli.train_service import training_beside
    from kithguard.cli.welcome import welcome
    from kithguard.registry.watch import watch

    server = Server(listen)
    with wiring.open_registry(store) as registry:
        catalog = Catalog()
        await catalog.update(registry.snapshot())
        _check_switches(settings, catalog)
        detector = wiring.open_detector(model, wiring.stored_adapters(store))
        async with (
            aclosing(Moderator(catalog, settings, detector)) as moderator,
            in_background(catalog.follow(lambda: watch(registry))),
            training_beside(detector, registry, store, model, trainer),
            running_queue(registry, moderator, review),
        ):
            mount_all(server, registry, moderator, open_to_loopback=is_loopback(listen.host))
            await run_server(server, lambda: welcome(server, moderator, listen, store, demo=demo))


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
    channels = [rpc.open_channel(address, peers) for address in upstream.registry]
    in_turn = itertools.cycle(channels)
    catalog = Catalog()
    detectors = wiring.connect_detectors(upstream.detector, peers)
    async with aclosing(Moderator(catalog, settings, *detectors)) as moderator:
        moderator.use_queue(RemoteDesk(channels, token))
        _mount_gateway(server, moderator, open_to_loopback=False)
        await _try_first_snapshot(catalog, channels, token)
        async with in_background(catalog.follow(lambda: remote_watch(next(in_turn), token))):
            await run_server(server)


async def _try_first_snapshot(catalog: Catalog, registries: Sequence[grpc.aio.Channel], token: str) -> None:
    """Before the ports open, so that a balancer which only sees connections meets no 503 after a restart."""
    for registry in registries:
        with suppress(Unavailable):
            async with aclosing(remote_watch(registry, token)) as snapshots:
                await catalog.update(await anext(snapshots))
                return


async def run_detector(
    listen: ListenSettings, peers: PeerSettings, model: ModelSettings, registries: Sequence[str]
) -> None:
    token = peers.required_token()
    if model.engine == "vllm":
        return_frames_to_the_system()
    server = Server(listen, rebalance=True)
    adapters = partial(remote_adapter, [rpc.open_channel(address, peers) for address in registries], token)
    async with aclosing(wiring.open_detector(model, adapters)) as detector:
        DetectorService(detector, token).add_to(server.grpc)
        server.add_health(detector.info, ["kithguard.v1.Detector"])
        await run_server(server)


async def run_registry(
    listen: ListenSettings,
    peers: PeerSettings,
    store: StoreSettings,
    upstream: UpstreamSettings,
    review: ReviewSettings,
) -> None:
    from kithguard.cli.review_wiring import moderation_routes, running_queue
    from kithguard.registry.rpc import SERVICE_NAME, add_watch_service
    from kithguard.registry.watch import watch
    from kithguard.review.rpc import ReviewService

    token = peers.required_token()
    server = Server(listen, finish_calls=False)
    detectors = wiring.connect_detectors(upstream.detector, peers)
    # For previews and the console. It queues nothing.
    async with aclosing(Moderator(Catalog(), GatewaySettings(), *detectors)) as moderator:
        with ExitStack() as stack:
            if registry := await wait_for_store(server, store, stack, wiring.open_registry):
                _mount_registry(server, registry, moderator, _nothing)
                add_watch_service(server.grpc, registry, token)
                server.add_health(lambda: asyncio.to_thread(registry.snapshot), [SERVICE_NAME])
                server.app.include_router(moderation_routes(registry, moderator))
                async with (
                    in_background(moderator.catalog.follow(lambda: watch(registry))),
                    running_queue(registry, moderator, review) as desk,
                ):
                    ReviewService(desk, token).add_to(server.grpc)
                    await run_server(server)


async def wait_for_store(
    server: Server,
    store: StoreSettings,
    stack: ExitStack,
    opening: Callable[[StoreSettings], AbstractContextManager[Opened]],
) -> Opened | None:
    """PostgreSQL may start after us. None if we are told to stop first."""
    reason = None
    while True:
        try:
            return await asyncio.to_thread(stack.enter_context, opening(store))
        except Unavailable as error:
            if not (store.database_url and error.retry_after):
                raise
            if error.detail != reason:
                log.warning("Waiting to start. %s", error.detail)
            reason = error.detail
            if not await server.pause(error.retry_after):
                return None


def _mount_gateway(server: Server, moderator: Moderator, *, open_to_loopback: bool) -> None:
    gate = Gate(moderator.catalog, open_to_loopback=open_to_loopback)
    server.app.include_router(rest.routes(moderator, gate))
    server.app.include_router(openai_api.routes(moderator, gate))
    server.app.include_router(queue_routes.routes(moderator, gate.admit))
    ModerationService(moderator, gate).add_to(server.grpc)
    server.add_health(moderator.check_ready, ["kithguard.v1.Moderation"])


def _mount_registry(
    server: Server, registry: "Registry", moderator: Moderator, on_change: Callable[[], Awaitable[None]]
) -> None:
    from kithguard import console
    from kithguard.cli.api import routes
    from kithguard.evaluation.preview import ModelPreviewer

    server.app.include_router(routes(registry, ModelPreviewer(moderator), on_change))
    server.app.include_router(console.routes(registry, moderator, on_change))


def _check_switches(settings: GatewaySettings, catalog: Catalog) -> None:
    """Only a warning: a community may be put in shadow before its first publish."""
    for id_ in {*settings.off, *settings.shadow} - catalog.rules().communities.keys():
        log.warning("--off or --shadow names %s, which is not a published community.", id_)


async def _nothing() -> None:
    pass


async def run_server(server: Server, welcome: Callable[[], Awaitable[None]] = _nothing) -> None:
    async def started() -> None:
        log.info("Listening.", extra={"fields": {"url": server.url, "grpc": server.grpc_address}})
        await welcome()

    await server.run(started)

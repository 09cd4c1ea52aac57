"""The commands that start a service."""

from collections.abc import Coroutine
from typing import Annotated, Any

import typer

from kithguard.cli.options import with_settings
from kithguard.core.settings import (
    AdapterSourceSettings,
    GatewaySettings,
    ListenSettings,
    ModelSettings,
    PeerSettings,
    ReviewSettings,
    StoreSettings,
    TrainerSettings,
    UpstreamSettings,
)


@with_settings
def serve(
    listen: ListenSettings,
    store: StoreSettings,
    model: ModelSettings,
    gateway: GatewaySettings,
    review: ReviewSettings,
    trainer: TrainerSettings,
    demo: Annotated[
        bool, typer.Option("--demo", envvar="KITHGUARD_DEMO", help="Moderate a sample image once started.")
    ] = False,
) -> None:
    """Run every service in one process."""
    from kithguard.cli.processes import run_all

    run_service("serve", listen, run_all(listen, store, model, gateway, review, trainer=trainer, demo=demo))


@with_settings
def gateway(
    listen: ListenSettings, peers: PeerSettings, upstream: UpstreamSettings, gateway: GatewaySettings
) -> None:
    """Run a gateway: the REST and gRPC moderation API."""
    from kithguard.cli.processes import run_gateway

    run_service("gateway", listen, run_gateway(listen, peers, upstream, gateway))


@with_settings
def detector(
    listen: ListenSettings, peers: PeerSettings, model: ModelSettings, source: AdapterSourceSettings
) -> None:
    """Run a detector: it puts gateways' questions to the model."""
    from kithguard.cli.processes import run_detector

    run_service("detector", listen, run_detector(listen, peers, model, source.registry))


@with_settings
def registry(
    listen: ListenSettings,
    peers: PeerSettings,
    store: StoreSettings,
    upstream: UpstreamSettings,
    review: ReviewSettings,
) -> None:
    """Run the registry of guidelines and tokens. Previews need --detector."""
    from kithguard.cli.processes import run_registry

    run_service("registry", listen, run_registry(listen, peers, store, upstream, review))


@with_settings
def migrate(store: StoreSettings) -> None:
    """Bring the database up to this release. Services also do so when they start."""
    from kithguard.registry.database import migrate

    migrate(store)
    print("The database is up to date.")


def run_service(service: str, listen: ListenSettings, process: Coroutine[Any, Any, None]) -> None:
    import uvloop

    from kithguard.core.logs import configure_logging

    configure_logging(service, listen.log_level)
    uvloop.run(process)

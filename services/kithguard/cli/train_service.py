"""The worker that takes training jobs: inside `kithguard serve`, or as a service of its own."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing, contextmanager, suppress

from kithguard.cli import wiring
from kithguard.cli.processes import run_server, wait_for_store
from kithguard.cli.train_methods import heads_on, lora_on, scratch_folder
from kithguard.core import metrics
from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import (
    ListenSettings,
    ModelSettings,
    PeerSettings,
    StoreSettings,
    TrainerSettings,
    UpstreamSettings,
)
from kithguard.core.tasks import in_background
from kithguard.detector.base import Detector
from kithguard.gateway.routing import ordinary_share
from kithguard.registry import job_leases
from kithguard.registry.database import migrate
from kithguard.registry.store import Store
from kithguard.trainer.worker import Train, Worker
from kithguard.transport.server import Server

_METHODS = ("head", "lora")
_MEASURE_SECONDS = 10


@asynccontextmanager
async def training_beside(
    detector: Detector, store: Store, place: StoreSettings, model: ModelSettings, settings: TrainerSettings
) -> AsyncIterator[None]:
    """Heads share the detector's queue with live requests."""

    async def detector_for(_community: str) -> Detector:
        return detector

    methods = {
        "head": heads_on(store, detector_for),
        "lora": lora_on(model, detector_for if model.engine == "vllm" else None, yields=True),
    }
    async with _working(store, place, methods, settings):
        yield


async def run_trainer(
    listen: ListenSettings,
    peers: PeerSettings,
    place: StoreSettings,
    upstream: UpstreamSettings,
    model: ModelSettings,
    settings: TrainerSettings,
) -> None:
    wanted = _methods(settings)
    if upstream.detector:
        peers.required_token()
    server = Server(listen)
    async with AsyncExitStack() as stack:
        default: Detector | None = None
        own: dict[str, Detector] = {}
        if upstream.detector:
            default, own = wiring.connect_detectors(upstream.detector, peers)
        elif "head" in wanted or model.engine == "vllm":
            default = wiring.open_detector(model)
        for detector in filter(None, {default, *own.values()}):
            stack.push_async_callback(detector.aclose)

        async def detector_for(community: str) -> Detector:
            assert default
            return own.get(community, default)

        opened = stack.enter_context(ExitStack())
        if store := await wait_for_store(server, place, opened, _open_store):
            elsewhere = upstream.detector or model.engine == "vllm"
            methods = {
                "head": heads_on(store, detector_for),
                "lora": lora_on(model, detector_for if elsewhere else None, yields=False),
            }
            server.add_health(lambda: asyncio.to_thread(job_leases.longest_wait, store), [])
            async with _working(store, place, methods, settings):
                await run_server(server)


@contextmanager
def _open_store(settings: StoreSettings) -> Iterator[Store]:
    """Not as a registry does: that would make the first admin token here, where nobody looks for it."""
    migrate(settings)
    with closing(Store(settings, ordinary_share)) as store:
        yield store


@asynccontextmanager
async def _working(
    store: Store, place: StoreSettings, methods: Mapping[str, Train], settings: TrainerSettings
) -> AsyncIterator[None]:
    worker = Worker(store, {name: methods[name] for name in _methods(settings)}, scratch_folder(place))
    async with in_background(worker.run()), in_background(_keep_measuring_the_wait(store)):
        yield


def _methods(settings: TrainerSettings) -> set[str]:
    if unknown := set(settings.train_method) - {*_METHODS, "none"}:
        raise InvalidRequest(f"--train-method should be head, lora or none, not {min(unknown)}.")
    return set(settings.train_method or _METHODS) - {"none"}


async def _keep_measuring_the_wait(store: Store) -> None:
    while True:
        with suppress(Unavailable):
            metrics.JOB_WAIT.set(await asyncio.to_thread(job_leases.longest_wait, store))
        await asyncio.sleep(_MEASURE_SECONDS)

"""Servers for benchmarks/gateway.py: our services with the model taken out, and a bare FastAPI echo."""

import asyncio
import random
import sys

import uvicorn
import uvloop
from fastapi import FastAPI, Request, Response

from kithguard.cli.wiring import built_in_snapshot, connect_detectors
from kithguard.core.guideline import Guideline
from kithguard.core.logs import configure_logging
from kithguard.core.picture import Tile
from kithguard.core.published import Published
from kithguard.core.settings import GatewaySettings, ListenSettings, PeerSettings
from kithguard.core.snapshot import Snapshot
from kithguard.detector.batching import BatchingDetector
from kithguard.detector.service import DetectorService
from kithguard.engines.base import ModelInfo
from kithguard.gateway import rest
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.gate import Gate
from kithguard.gateway.grpc_api import ModerationService
from kithguard.gateway.moderator import Moderator
from kithguard.gateway.routing.spelling import english_words
from kithguard.transport.server import Server

TILE = Tile(512)
PEERS = PeerSettings("a-token-for-benchmarks-only")


class NoModel:
    batch_size, concurrency = 16, 1

    async def info(self):
        return ModelInfo("none", "1", TILE)

    async def ask(self, looks):
        return [[1.0] * len(look.questions) for look in looks]

    async def close(self):
        pass


def communities(count):
    """The built-in guidelines, and others with the same harms and 20 phrases of random English words."""
    published = dict(built_in_snapshot().communities)
    template = published["dwarfism"].guideline.to_data()
    words, chance = sorted(english_words()), random.Random(0)
    for number in range(count - len(published)):
        phrases = [" ".join(chance.sample(words, chance.randint(1, 2))) for _ in range(25)]
        applies = {"prompt_mentions": phrases[:20], "except": phrases[20:], "image_shows": f"Is it {number}?"}
        guideline = Guideline.model_validate(template | {"id": f"c{number}", "applies": applies})
        published[guideline.id] = Published(1, guideline)
    return published


async def service(kind, port, grpc_port, count=3, detector_address=None):
    configure_logging(kind, "info")
    server = Server(ListenSettings(port=int(port), grpc_port=int(grpc_port)))
    detector = BatchingDetector(NoModel(), 32)
    if kind == "detector":
        DetectorService(detector, PEERS.required_token()).add_to(server.grpc)
        server.add_health(detector.info, [])
    else:
        catalog = Catalog()
        await catalog.update(Snapshot(1, communities(int(count)), {}))
        detectors = connect_detectors([detector_address], PEERS) if detector_address else [detector]
        moderator = Moderator(catalog, GatewaySettings(), *detectors)
        gate = Gate(catalog, open_to_loopback=True)
        server.app.include_router(rest.routes(moderator, gate))
        ModerationService(moderator, gate).add_to(server.grpc)
        server.add_health(moderator.check_ready, [])
    await server.run(lambda: asyncio.sleep(0))


def echo(port):
    app = FastAPI()

    @app.post("/v1/moderate")
    async def reply_with(body: dict[str, str]) -> dict[str, str]:
        return body

    @app.post("/raw")
    async def reply_unparsed(request: Request) -> Response:
        return Response(await request.body())

    @app.get("/readyz")
    async def ready() -> None:
        pass

    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    echo(sys.argv[2]) if sys.argv[1] == "echo" else uvloop.run(service(*sys.argv[1:]))

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace

import grpc
import httpx
import pytest

from kithguard.core.access import Caller, hash_token
from kithguard.core.settings import ListenSettings
from kithguard.gateway import rest
from kithguard.gateway.gate import Gate
from kithguard.gateway.grpc_api import ModerationService
from kithguard.transport.server import Server
from tests.support.guidelines import GENERAL, SAILORS
from tests.support.moderators import ScriptedEngine, moderator_on, snapshot_of

CALLERS = {
    hash_token("good"): Caller("1", "product", "client"),
    hash_token("expired"): Caller("2", "old-product", "client", expires_at=1),
}


@pytest.fixture
async def start_gateway():
    """Starts a real HTTP and gRPC server on a scripted engine."""
    async with AsyncExitStack() as stack:

        async def start(*, open_to_loopback=True, **settings):
            engine = ScriptedEngine()
            snapshot = snapshot_of(GENERAL, SAILORS, callers=CALLERS)
            moderator = await stack.enter_async_context(moderator_on(engine, snapshot, **settings))
            server = Server(ListenSettings(port=0, grpc_port=0))
            gate = Gate(moderator.catalog, open_to_loopback=open_to_loopback)
            server.app.include_router(rest.routes(moderator, gate))
            ModerationService(moderator, gate).add_to(server.grpc)
            server.add_health(moderator.check_ready, ["kithguard.v1.Moderation"])
            started = asyncio.Event()

            async def on_start():
                started.set()

            serving = asyncio.create_task(server.run(on_start))
            stack.push_async_callback(asyncio.gather, serving, return_exceptions=True)
            stack.callback(serving.cancel)
            await started.wait()
            return SimpleNamespace(
                engine=engine,
                moderator=moderator,
                http=await stack.enter_async_context(httpx.AsyncClient(base_url=server.url, timeout=60)),
                channel=await stack.enter_async_context(grpc.aio.insecure_channel(server.grpc_address)),
            )

        yield start


@pytest.fixture
async def gateway(start_gateway):
    return await start_gateway()

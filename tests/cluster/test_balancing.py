"""A pool of detectors, over real gRPC in one process."""

import asyncio
from contextlib import aclosing, asynccontextmanager

import pytest

from kithguard.core.errors import Overloaded, Unavailable
from kithguard.core.picture import Frame, Tile
from kithguard.core.settings import ListenSettings, PeerSettings
from kithguard.detector.base import Answers
from kithguard.detector.remote import RemoteDetector
from kithguard.detector.service import DetectorService
from kithguard.engines.base import ModelInfo
from kithguard.transport import rpc
from tests.support.cluster import SERVICE_TOKEN
from tests.support.moderators import eventually

MODEL = ModelInfo("scripted", "1", Tile(448, 28))
FRAME = Frame.of((2, 1), b"abcdef")
QUESTIONS = ("Is anything on fire?",)


class Replica:
    def __init__(self, error=None, *, stuck=False):
        self.error, self.stuck = error, stuck
        self.asked = self.in_flight = 0

    async def info(self):
        return MODEL

    async def ask(self, frame, questions, adapter):
        self.asked += 1
        self.in_flight += 1
        try:
            if self.stuck:
                await asyncio.Future()
            if self.error:
                raise self.error
            return Answers(MODEL, [0.1])
        finally:
            self.in_flight -= 1


@asynccontextmanager
async def pool_of(*replicas):
    servers, addresses = [rpc.create_server() for _ in replicas], []
    for replica, server in zip(replicas, servers, strict=True):
        DetectorService(replica, SERVICE_TOKEN).add_to(server)
        addresses.append(f"127.0.0.1:{rpc.bind(server, ListenSettings(grpc_port=0))}")
        await server.start()
    try:
        async with aclosing(RemoteDetector("test", addresses, PeerSettings(SERVICE_TOKEN))) as pool:
            yield pool
    finally:
        await asyncio.gather(*(server.stop(None) for server in servers))


async def test_idle_replicas_take_turns_and_answers_cross_unchanged():
    replicas = [Replica() for _ in range(3)]
    async with pool_of(*replicas) as pool:
        assert await pool.info() == MODEL
        for _ in range(6):
            assert await pool.ask(FRAME, QUESTIONS) == Answers(MODEL, [0.1])
    assert [replica.asked for replica in replicas] == [2, 2, 2]


async def test_a_busy_replica_is_passed_over_and_drops_work_that_is_given_up():
    busy = Replica(stuck=True)
    async with pool_of(busy, Replica()) as pool:
        waiting = asyncio.create_task(pool.ask(FRAME, QUESTIONS))
        await eventually(lambda: busy.in_flight)
        for _ in range(4):
            await pool.ask(FRAME, QUESTIONS)
        waiting.cancel()
        await eventually(lambda: not busy.in_flight)
    assert busy.asked == 1


@pytest.mark.parametrize("error", [Overloaded("Full."), Unavailable("Down."), RuntimeError()])
async def test_another_replica_answers_for_one_that_cannot(error):
    first = Replica(error)
    async with pool_of(first, Replica()) as pool:
        assert (await pool.ask(FRAME, QUESTIONS)).log_odds == [0.1]
    assert first.asked == 1


async def test_full_replicas_are_asked_once_each_and_their_retry_after_is_kept():
    replicas = [Replica(Overloaded("Full.", retry_after=7)) for _ in range(2)]
    async with pool_of(*replicas) as pool:
        with pytest.raises(Overloaded) as refusal:
            await pool.ask(FRAME, QUESTIONS)
    assert refusal.value.retry_after == 7
    assert [replica.asked for replica in replicas] == [1, 1]


async def test_a_crash_is_an_outage_that_quotes_nothing():
    async with pool_of(Replica(RuntimeError("a secret"))) as pool:
        with pytest.raises(Unavailable) as refusal:
            await pool.ask(FRAME, QUESTIONS)
    assert "secret" not in refusal.value.detail


async def test_a_registry_with_no_detector_says_which_flag_is_missing():
    async with pool_of() as pool:
        with pytest.raises(Unavailable, match="--detector"):
            await pool.info()

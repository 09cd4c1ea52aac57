"""A detector over gRPC: a pool of replicas, as its caller sees it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np

from kithguard.core import metrics
from kithguard.core.errors import KithguardError, Overloaded, Unavailable
from kithguard.core.picture import Frame, Tile
from kithguard.core.settings import PeerSettings
from kithguard.core.tasks import stop
from kithguard.detector.base import Answers, Embedding
from kithguard.engines.base import ModelInfo
from kithguard.transport import rpc
from kithguard.v1 import detector_pb2 as pb
from kithguard.v1 import detector_pb2_grpc

log = logging.getLogger(__name__)

_PROBE_SECONDS = 1.0
_PROBE_TIMEOUT = 3.0
# One name can stand for many replicas, so a single address is worth trying again.
_ATTEMPTS = 3


@dataclass(eq=False)
class _Replica:
    address: str
    channel: grpc.aio.Channel
    # Its model, or why it gave none. None until the first probe ends.
    state: ModelInfo | str | None = None
    failing: bool = False
    in_flight: int = 0
    last_used: float = 0.0

    def __post_init__(self) -> None:
        self.stub = detector_pb2_grpc.DetectorStub(self.channel)  # type: ignore[no-untyped-call]


class RemoteDetector:
    def __init__(self, name: str, addresses: Sequence[str], peers: PeerSettings) -> None:
        self._replicas = [_Replica(address, rpc.open_channel(address, peers)) for address in addresses]
        self._token = peers.required_token()
        self._up = metrics.DEPENDENCY_UP.labels(f"detector:{name}")
        self._state: ModelInfo | str | None = None if addresses else "No --detector is set."
        self._probed = asyncio.Event()
        # One each, so that a frozen replica delays no news of the others.
        self._probers = [asyncio.create_task(self._probe(replica)) for replica in self._replicas]

    async def info(self) -> ModelInfo:
        while self._state is None:
            await self._probed.wait()
        if isinstance(self._state, str):
            raise Unavailable(self._state)
        return self._state

    async def ask(self, frame: Frame, questions: tuple[str, ...], adapter: str | None = None) -> Answers:
        response = await self._call(
            "Ask", pb.AskRequest(**_pixels(frame), questions=questions, adapter=adapter)
        )
        if response.adapter != (adapter or ""):
            raise Unavailable("The detector did not apply the community's adapter; upgrade it.")
        return Answers(_model(response.model), list(response.log_odds))

    async def embed(self, frame: Frame) -> Embedding:
        response = await self._call("Embed", pb.EmbedRequest(**_pixels(frame)))
        return Embedding(_model(response.model), np.array(response.vector, np.float32))

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        request = pb.GenerateRequest(**_pixels(frame), instruction=instruction, max_tokens=max_tokens)
        return str((await self._call("Generate", request)).text)

    async def _call(self, method: str, request: object) -> Any:
        tried: list[_Replica] = []
        errors: list[KithguardError] = []
        full = None
        for _ in range(max(_ATTEMPTS, len(self._replicas))):
            replica = min(
                self._replicas, key=lambda one: (tried.count(one), one.failing, one.in_flight, one.last_used)
            )
            # A 429 should be quick, and should not multiply the load that caused it.
            if full and (replica in tried or replica.failing):
                break
            tried.append(replica)
            replica.in_flight += 1
            replica.last_used = time.monotonic()
            try:
                return await getattr(replica.stub, method)(request, metadata=rpc.credentials(self._token))
            except grpc.aio.AioRpcError as failure:
                errors.append(error := rpc.translate(failure))
                if isinstance(error, Overloaded):
                    full = error
                else:
                    replica.failing = True
            finally:
                replica.in_flight -= 1
        raise full or Unavailable(errors[0].detail)

    async def aclose(self) -> None:
        await stop(*self._probers)
        await asyncio.gather(*(replica.channel.close() for replica in self._replicas))

    async def _probe(self, replica: _Replica) -> None:
        while True:
            state = await self._describe(replica)
            if isinstance(state, str) and state != replica.state:
                log.warning("The detector at %s cannot answer: %s", replica.address, state)
            elif state != replica.state:
                log.info("The detector at %s is ready.", replica.address)
            replica.state = state
            states = [each.state for each in self._replicas]
            model = next((each for each in states if isinstance(each, ModelInfo)), None)
            if model or None not in states:
                self._state = model or states[0]
                self._up.set(model is not None)
                self._probed.set()
            await asyncio.sleep(_PROBE_SECONDS)

    async def _describe(self, replica: _Replica) -> ModelInfo | str:
        for _ in range(_ATTEMPTS):
            try:
                described = await replica.stub.Describe(
                    pb.DescribeRequest(), metadata=rpc.credentials(self._token), timeout=_PROBE_TIMEOUT
                )
            except grpc.aio.AioRpcError as error:
                replica.failing = True
                reason = rpc.translate(error).detail
            else:
                replica.failing = False
                return _model(described)
        return reason


def _model(message: pb.Model) -> ModelInfo:
    tile = Tile(message.tile_side, message.tile_step or None)
    return ModelInfo(message.name, message.revision, tile, message.weights or None, message.embedder)


def _pixels(frame: Frame) -> dict[str, Any]:
    return {"width": frame.size[0], "height": frame.size[1], "rgb": frame.rgb}

"""A detector over gRPC: a pool of replicas, as its caller sees it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import grpc

from kithguard.core import metrics
from kithguard.core.errors import KithguardError, Overloaded, Unavailable
from kithguard.core.picture import Frame, Tile
from kithguard.core.settings import PeerSettings
from kithguard.core.tasks import stop
from kithguard.detector.base import Answers
from kithguard.engines.base import ModelInfo
from kithguard.transport import rpc
from kithguard.v1 import detector_pb2 as pb
from kithguard.v1 import detector_pb2_grpc

_PROBE_SECONDS = 1.0
_PROBE_TIMEOUT = 3.0
# One name can stand for many replicas, so a single address is worth trying again.
_ATTEMPTS = 3


@dataclass(eq=False)
class _Replica:
    channel: grpc.aio.Channel
    stub: Any
    in_flight: int = 0
    failing: bool = False


class RemoteDetector:
    def __init__(self, name: str, addresses: Sequence[str], peers: PeerSettings) -> None:
        channels = [rpc.open_channel(address, peers) for address in addresses]
        self._replicas = [_Replica(each, detector_pb2_grpc.DetectorStub(each)) for each in channels]  # type: ignore[no-untyped-call]
        self._token = peers.required_token()
        self._up = metrics.DEPENDENCY_UP.labels(f"detector:{name}")
        self._state: ModelInfo | str = "No --detector is set."
        self._probed = asyncio.Event()
        self._prober = asyncio.create_task(self._probe())

    async def info(self) -> ModelInfo:
        await self._probed.wait()
        if isinstance(self._state, str):
            raise Unavailable(self._state)
        return self._state

    async def ask(self, frame: Frame, questions: tuple[str, ...]) -> Answers:
        request = pb.AskRequest(width=frame.size[0], height=frame.size[1], rgb=frame.rgb, questions=questions)
        tried: list[_Replica] = []
        errors: list[KithguardError] = []
        for _ in range(max(_ATTEMPTS, len(self._replicas))):
            replica = min(self._replicas, key=lambda one: (tried.count(one), one.failing, one.in_flight))
            # Moving it to the back spreads calls over replicas that are equally idle.
            self._replicas.append(self._replicas.pop(self._replicas.index(replica)))
            tried.append(replica)
            replica.in_flight += 1
            try:
                response = await replica.stub.Ask(request, metadata=rpc.credentials(self._token))
                return Answers(_model(response.model), list(response.log_odds))
            except grpc.aio.AioRpcError as error:
                errors.append(rpc.translate(error))
                replica.failing = not isinstance(errors[-1], Overloaded)
            finally:
                replica.in_flight -= 1
        raise next(
            (error for error in errors if isinstance(error, Overloaded)), Unavailable(errors[0].detail)
        )

    async def aclose(self) -> None:
        await stop(self._prober)
        await asyncio.gather(*(replica.channel.close() for replica in self._replicas))

    async def _probe(self) -> None:
        while self._replicas:
            states = await asyncio.gather(*map(self._describe, self._replicas))
            self._state = next((state for state in states if isinstance(state, ModelInfo)), states[0])
            self._up.set(isinstance(self._state, ModelInfo))
            self._probed.set()
            await asyncio.sleep(_PROBE_SECONDS)
        self._probed.set()

    async def _describe(self, replica: _Replica) -> ModelInfo | str:
        """The replica's model, or why it gave none."""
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
    return ModelInfo(message.name, message.revision, Tile(message.tile_side, message.tile_step or None))

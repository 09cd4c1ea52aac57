"""A detector over gRPC: the server's side."""

import grpc

from kithguard.core.errors import InvalidRequest
from kithguard.core.picture import Frame
from kithguard.detector.base import Detector
from kithguard.engines.base import ModelInfo
from kithguard.transport import rpc
from kithguard.transport.observe import observed_call
from kithguard.v1 import detector_pb2 as pb
from kithguard.v1 import detector_pb2_grpc


class DetectorService:
    def __init__(self, detector: Detector, service_token: str) -> None:
        self._detector = detector
        self._token = service_token

    def add_to(self, server: grpc.aio.Server) -> None:
        detector_pb2_grpc.add_DetectorServicer_to_server(self, server)  # type: ignore[no-untyped-call]

    async def Describe(self, request: pb.DescribeRequest, context: rpc.Context) -> pb.Model:
        async with observed_call(context, "Detector/Describe", quiet=True):
            await rpc.require_service_token(context, self._token)
            return _message(await self._detector.info())

    async def Ask(self, request: pb.AskRequest, context: rpc.Context) -> pb.AskResponse:
        async with observed_call(context, "Detector/Ask"):
            await rpc.require_service_token(context, self._token)
            if not request.questions:
                raise InvalidRequest("Send at least one question.")
            adapter = request.adapter or None
            answers = await self._detector.ask(_frame(request), tuple(request.questions), adapter)
            return pb.AskResponse(model=_message(answers.model), log_odds=answers.log_odds, adapter=adapter)

    async def Embed(self, request: pb.EmbedRequest, context: rpc.Context) -> pb.EmbedResponse:
        async with observed_call(context, "Detector/Embed"):
            await rpc.require_service_token(context, self._token)
            embedding = await self._detector.embed(_frame(request))
            return pb.EmbedResponse(model=_message(embedding.model), vector=embedding.vector.tolist())

    async def Generate(self, request: pb.GenerateRequest, context: rpc.Context) -> pb.GenerateResponse:
        async with observed_call(context, "Detector/Generate"):
            await rpc.require_service_token(context, self._token)
            text = await self._detector.generate(_frame(request), request.instruction, request.max_tokens)
            return pb.GenerateResponse(text=text)


def _frame(request: pb.AskRequest | pb.EmbedRequest | pb.GenerateRequest) -> Frame:
    rgb = request.rgb
    if not rgb or len(rgb) != 3 * request.width * request.height:
        raise InvalidRequest("Send width × height RGB pixels.")
    return Frame.of((request.width, request.height), rgb)


def _message(model: ModelInfo) -> pb.Model:
    return pb.Model(
        name=model.name,
        revision=model.revision,
        tile_side=model.tile.side,
        tile_step=model.tile.step,
        weights=model.weights,
        embedder=model.embedder,
    )

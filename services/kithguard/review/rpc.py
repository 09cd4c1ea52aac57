"""A desk over gRPC: the registry's side."""

from typing import cast

import grpc

from kithguard.core.access import Caller, Role
from kithguard.core.verdict import Verdict
from kithguard.review.desk import Desk, Submission
from kithguard.transport import rpc
from kithguard.transport.observe import observed_call
from kithguard.v1 import review_pb2 as pb
from kithguard.v1 import review_pb2_grpc


class ReviewService:
    def __init__(self, desk: Desk, service_token: str) -> None:
        self._desk = desk
        self._token = service_token

    def add_to(self, server: grpc.aio.Server) -> None:
        review_pb2_grpc.add_ReviewServicer_to_server(self, server)  # type: ignore[no-untyped-call]

    async def Add(self, request: pb.AddRequest, context: rpc.Context) -> pb.AddResponse:
        async with observed_call(context, "Review/Add"):
            await rpc.require_service_token(context, self._token)
            verdict = Verdict.model_validate_json(request.verdict_json)
            prompt = request.prompt or None
            await self._desk.add(
                Submission(verdict, request.sender, prompt, request.image, [*request.digests])
            )
            return pb.AddResponse()

    async def Show(self, request: pb.ModerationCall, context: rpc.Context) -> pb.ShowResponse:
        async with observed_call(context, "Review/Show"):
            await rpc.require_service_token(context, self._token)
            moderation = await self._desk.show(_caller(request), request.id)
            return pb.ShowResponse(moderation_json=moderation.model_dump_json().encode())

    async def Erase(self, request: pb.ModerationCall, context: rpc.Context) -> pb.EraseResponse:
        async with observed_call(context, "Review/Erase"):
            await rpc.require_service_token(context, self._token)
            return pb.EraseResponse(**dict(await self._desk.erase(_caller(request), request.id)))


def _caller(call: pb.ModerationCall) -> Caller:
    return Caller(call.token_id, call.name, cast(Role, call.role), call.community or None)

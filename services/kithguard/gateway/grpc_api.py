"""Moderation over gRPC."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing

import grpc

from kithguard.core.errors import InvalidRequest, KithguardError
from kithguard.core.tasks import each_as_ready
from kithguard.gateway.gate import Gate
from kithguard.gateway.moderator import ITEMS_AT_ONCE, Moderator
from kithguard.gateway.request import ModerationRequest
from kithguard.transport import rpc
from kithguard.transport.observe import observed_call
from kithguard.v1 import moderation_pb2 as pb

# A message's size is unknown until all of it is in memory.
_ARRIVING_AT_ONCE = 16
_ARRIVAL_SECONDS = 120


class ModerationService:
    def __init__(self, moderator: Moderator, gate: Gate) -> None:
        self._moderator = moderator
        self._gate = gate
        self._arriving = asyncio.Semaphore(_ARRIVING_AT_ONCE)

    def add_to(self, server: grpc.aio.Server) -> None:
        # On the wire a unary request is a stream of one. Taken as that, it is not read until we ask for it.
        coding = (pb.ModerateRequest.FromString, pb.ModerateResponse.SerializeToString)
        methods = {
            "Moderate": grpc.stream_unary_rpc_method_handler(self.Moderate, *coding),
            "ModerateStream": grpc.stream_stream_rpc_method_handler(self.ModerateStream, *coding),
        }
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler("kithguard.v1.Moderation", methods)]
        )

    async def Moderate(
        self, requests: AsyncIterator[pb.ModerateRequest], context: rpc.Context
    ) -> pb.ModerateResponse:
        headers = _headers(context)
        async with observed_call(context, "Moderation/Moderate"):
            await self._gate.admit(headers)
            try:
                async with self._arriving, asyncio.timeout(_ARRIVAL_SECONDS):
                    request = await anext(aiter(requests))
            except (TimeoutError, StopAsyncIteration):
                raise InvalidRequest("The request did not arrive.") from None
            return await self._moderate(request, headers)

    async def ModerateStream(self, requests: AsyncIterator[pb.ModerateRequest], context: rpc.Context) -> None:
        headers = _headers(context)

        async def moderate_item(request: pb.ModerateRequest) -> pb.ModerateResponse:
            try:
                return await self._moderate(request, headers)
            except KithguardError as error:
                return pb.ModerateResponse(error=pb.Problem(**error.problem()))

        async with observed_call(context, "Moderation/ModerateStream"):
            await self._gate.admit(headers)
            async with aclosing(each_as_ready(moderate_item, requests, ITEMS_AT_ONCE)) as responses:
                async for response in responses:
                    await context.write(response)

    async def _moderate(self, message: pb.ModerateRequest, headers: dict[str, str]) -> pb.ModerateResponse:
        # For every item, so that revoking a token also ends its use of an open stream.
        sender = await self._gate.admit(headers)
        request = ModerationRequest(
            image=message.image,
            prompt=message.prompt,
            revised_prompt=message.revised_prompt,
            source_image=message.source_image or None,
            communities=message.communities,
            store=message.store or not message.HasField("store"),
            explain=message.explain,
        )
        with self._moderator.bodies.reservation() as reserve:
            reserve(2 * (len(request.image) + len(request.source_image or b"")))
            verdict = await self._moderator.moderate(request, sender)
        return pb.ModerateResponse(**verdict.model_dump())


def _headers(context: rpc.Context) -> dict[str, str]:
    # gRPC hides the authority. No web page can speak it, so there is no rebound name to catch.
    return {key: str(value) for key, value in context.invocation_metadata() or ()} | {"host": "localhost"}

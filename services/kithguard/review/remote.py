"""A desk over gRPC: the gateway's side."""

import asyncio
from collections.abc import Sequence
from typing import Any

import grpc

from kithguard.core.access import Caller
from kithguard.core.errors import Unavailable
from kithguard.review.desk import Submission
from kithguard.review.models import Moderation, Traces
from kithguard.transport import rpc
from kithguard.v1 import review_pb2 as pb
from kithguard.v1.review_pb2_grpc import ReviewStub

_CALL_SECONDS = 15.0


class RemoteDesk:
    def __init__(self, registries: Sequence[grpc.aio.Channel], service_token: str) -> None:
        self._stubs = [ReviewStub(channel) for channel in registries]  # type: ignore[no-untyped-call]
        self._token = service_token

    async def add(self, submission: Submission) -> None:
        request = pb.AddRequest(
            verdict_json=submission.verdict.model_dump_json().encode(),
            sender=submission.sender,
            prompt=submission.prompt,
            image=submission.image,
            digests=submission.digests,
        )
        await self._call("Add", request)

    async def show(self, caller: Caller, moderation_id: str) -> Moderation:
        reply = await self._call("Show", _on_behalf(caller, moderation_id))
        return Moderation.model_validate_json(reply.moderation_json)

    async def erase(self, caller: Caller, moderation_id: str) -> Traces:
        reply = await self._call("Erase", _on_behalf(caller, moderation_id))
        return Traces(sha256=reply.sha256, digests=list(reply.digests))

    async def _call(self, method: str, request: object) -> Any:
        for stub in list(self._stubs):
            call = getattr(stub, method)
            try:
                return await call(request, metadata=rpc.credentials(self._token), timeout=_CALL_SECONDS)
            except grpc.aio.AioRpcError as error:
                failure = rpc.translate(error)
                # A refused service token is our outage, and no fault of the caller's.
                if failure.status not in (401, 503):
                    raise failure from None
                self._ask_last(stub)
            except asyncio.CancelledError:
                # A frozen replica gives no error before its caller stops waiting.
                self._ask_last(stub)
                raise
        raise Unavailable(f"Cannot reach the review queue: {failure.detail}", retry_after=1)

    def _ask_last(self, stub: ReviewStub) -> None:
        self._stubs.remove(stub)
        self._stubs.append(stub)


def _on_behalf(caller: Caller, moderation_id: str) -> pb.ModerationCall:
    return pb.ModerationCall(
        id=moderation_id,
        token_id=caller.token_id,
        name=caller.name,
        role=caller.role,
        community=caller.community,
    )

import grpc
import pytest
from google.protobuf.json_format import ParseDict
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from kithguard.core import limits
from kithguard.v1.moderation_pb2 import ModerateRequest, ModerateResponse
from kithguard.v1.moderation_pb2_grpc import ModerationStub
from tests.support.guidelines import GENERAL
from tests.support.moderators import eventually, noise, snapshot_of

TOKEN = [("authorization", "Bearer good")]


async def test_the_verdict_is_rests_field_for_field(gateway):
    reply = await ModerationStub(gateway.channel).Moderate(ModerateRequest(image=noise(), prompt="a sailor"))
    rest = await gateway.http.post("/v1/moderate", files={"image": noise()}, data={"prompt": "a sailor"})
    assert reply == ParseDict(rest.json() | {"id": reply.id}, ModerateResponse())
    assert not reply.communities[1].harms[1].HasField("score")


@pytest.mark.parametrize(
    ("fields", "status", "code"),
    [
        (lambda: {}, "INVALID_ARGUMENT", "invalid_image"),
        (lambda: {"image": b"plain text"}, "INVALID_ARGUMENT", "unsupported_image"),
        (lambda: {"image": noise(), "communities": ["x"]}, "INVALID_ARGUMENT", "unknown_community"),
        (lambda: {"image": noise().ljust(limits.IMAGE_BYTES + 1)}, "RESOURCE_EXHAUSTED", "too_large"),
    ],
)
async def test_errors_have_the_matching_status_and_code(gateway, fields, status, code):
    with pytest.raises(grpc.aio.AioRpcError) as refusal:
        await ModerationStub(gateway.channel).Moderate(ModerateRequest(**fields()))
    assert (refusal.value.code().name, refusal.value.trailing_metadata()["kithguard-code"]) == (status, code)


async def test_a_stream_answers_in_order_and_outlives_a_bad_item(gateway):
    images = [noise(seed, (20 + seed, 20)) for seed in range(30)]
    images[4] = b""
    call = ModerationStub(gateway.channel).ModerateStream(ModerateRequest(image=image) for image in images)
    replies = [reply.error.code or reply.image.width async for reply in call]
    assert replies == [*range(20, 24), "invalid_image", *range(25, 50)]


async def test_a_stream_answers_before_the_next_item_and_notices_a_revoked_token(gateway):
    call = ModerationStub(gateway.channel).ModerateStream(metadata=TOKEN)
    await call.write(ModerateRequest(image=noise()))
    assert (await call.read()).decision == "allow"
    await gateway.moderator.catalog.update(snapshot_of(GENERAL, revision=2))
    await call.write(ModerateRequest(image=noise()))
    assert (await call.read()).error.code == "unauthenticated"
    await call.done_writing()


@pytest.mark.parametrize(
    ("open_to_loopback", "metadata"),
    [(False, []), (True, [("x-forwarded-for", "127.0.0.1")]), (True, [("authorization", "Bearer expired")])],
)
async def test_both_methods_need_a_token(start_gateway, open_to_loopback, metadata):
    stub = ModerationStub((await start_gateway(open_to_loopback=open_to_loopback)).channel)
    request = ModerateRequest(image=noise())
    for call in (stub.Moderate(request, metadata=metadata), stub.ModerateStream(metadata=metadata)):
        assert await call.code() == grpc.StatusCode.UNAUTHENTICATED
    assert (await stub.Moderate(request, metadata=TOKEN)).decision == "allow"


async def test_health_follows_the_model_and_reflection_lists_the_service(gateway):
    async def health_is(status):
        request = health_pb2.HealthCheckRequest(service="kithguard.v1.Moderation")
        return (await health_pb2_grpc.HealthStub(gateway.channel).Check(request)).status == status

    assert await health_is(health_pb2.HealthCheckResponse.SERVING)
    gateway.engine.down = True
    await eventually(lambda: health_is(health_pb2.HealthCheckResponse.NOT_SERVING))
    asked = [reflection_pb2.ServerReflectionRequest(file_containing_symbol="kithguard.v1.Moderation")]
    call = reflection_pb2_grpc.ServerReflectionStub(gateway.channel).ServerReflectionInfo(iter(asked))
    (reply,) = [reply async for reply in call]
    assert b"ModerateStream" in reply.file_descriptor_response.file_descriptor_proto[0]

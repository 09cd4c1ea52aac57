"""From a request to the queue and back, through a gateway that has its desk in process or over gRPC."""

import asyncio
import base64
from contextlib import AsyncExitStack
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client import REGISTRY

from kithguard.core.picture import Tile
from kithguard.core.settings import ListenSettings, PeerSettings, ReviewSettings
from kithguard.gateway import queue_routes, queueing, rest
from kithguard.gateway.gate import Gate
from kithguard.gateway.request import ModerationRequest
from kithguard.review.local import LocalDesk
from kithguard.review.remote import RemoteDesk
from kithguard.review.rpc import ReviewService
from kithguard.transport import rpc
from kithguard.transport.http import create_app
from tests.registry.harness import expect
from tests.support.cluster import bearer
from tests.support.images import chunk, distance, encoded, scene, with_chunks
from tests.support.moderators import ScriptedEngine, moderator_on
from tests.support.redis_server import Redis

# The scripted engine sees no person, which is a harm only where the prompt asks for one.
FLAGGED, HARMLESS = "a potter with dwarfism", "a lake"
IMAGE = encoded(scene())


def counted(result):
    return REGISTRY.get_sample_value("kithguard_review_queued_total", {"result": result})


@pytest.fixture
async def start(office):
    async with AsyncExitStack() as stack:

        async def start(*, remote=False, token="service", cap=100, **settings):
            engine, server = ScriptedEngine(), None
            desk = LocalDesk(office.registry, ReviewSettings(review_max_items=cap))
            if remote:
                server = rpc.create_server()
                ReviewService(desk, "service").add_to(server)
                address = rpc.address("127.0.0.1", rpc.bind(server, ListenSettings(grpc_port=0)))
                await server.start()
                stack.push_async_callback(server.stop, 0)
                channel = await stack.enter_async_context(rpc.open_channel(address, PeerSettings()))
                desk = RemoteDesk([channel], token)
            opening = moderator_on(engine, office.registry.snapshot(), **settings)
            moderator = await stack.enter_async_context(opening)
            moderator.use_queue(desk)
            app, gate = create_app(), Gate(moderator.catalog, open_to_loopback=True)
            app.include_router(rest.routes(moderator, gate))
            app.include_router(queue_routes.routes(moderator, gate.admit))
            http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")

            async def send(prompt=FLAGGED, image=IMAGE, headers=None, **fields):
                form = {"files": {"image": image}, "data": {"prompt": prompt, **fields}}
                return expect(200, await http.post("/v1/moderate", headers=headers, **form))

            return SimpleNamespace(http=http, send=send, engine=engine, moderator=moderator, server=server)

        yield start


@pytest.mark.parametrize("remote", [False, True])
async def test_a_sender_follows_its_image_from_verdict_to_outcome_to_erasure(office, start, remote):
    gateway, own = await start(remote=remote), bearer(office.product.token)
    verdict = await gateway.send(headers=own)
    id_, path = verdict["id"], f"/v1/moderations/{verdict['id']}"
    queued = expect(200, await gateway.http.get(path, headers=own))
    assert verdict["queued"]
    assert (verdict | {"prompt": FLAGGED, "outcome": "pending"}).items() <= queued.items()
    assert distance(office.first.open(id_, "/image").content, IMAGE) < 2
    office.first.rate(id_, "allow")
    assert expect(200, await gateway.http.get(path, headers=own))["outcome"] == "allow"

    member = bearer(office.first.token)
    assert len(expect(200, await gateway.http.get(path, headers=member))["communities"]) == 1
    expect(403, await gateway.http.delete(path, headers=member))
    for stranger in (None, bearer(office.blind.token)):
        expect(404, await gateway.http.get(path, headers=stranger), "not_found")
        expect(404, await gateway.http.delete(path, headers=stranger))
    expect(404, await gateway.http.get("/v1/moderations/%00%ff", headers=own))
    expect(204, await gateway.http.delete(path, headers=own))
    expect(404, await gateway.http.get(path, headers=own))
    assert office.files() == []


async def test_direct_callers_without_a_token_are_one_sender(start):
    gateway = await start()
    path = f"/v1/moderations/{(await gateway.send())['id']}"
    expect(200, await gateway.http.get(path))
    expect(401, await gateway.http.delete(path, headers={"origin": "https://elsewhere.test"}))
    expect(204, await gateway.http.delete(path))


async def test_nothing_is_kept_of_an_allow_of_store_false_or_of_a_request_without_a_sender(office, start):
    gateway = await start()
    local = await gateway.moderator.moderate(ModerationRequest(IMAGE, FLAGGED))
    verdicts = [await gateway.send(HARMLESS), await gateway.send(store="false"), local.model_dump()]
    assert [each["decision"] for each in verdicts] == ["allow", "review", "review"]
    for verdict in verdicts:
        assert not verdict["queued"]
        expect(404, await gateway.http.get(f"/v1/moderations/{verdict['id']}"))
    assert office.files() == [] and not office.on_disk(FLAGGED)


async def test_a_sample_of_allows_is_queued_if_the_operator_opts_in(office, start):
    gateway = await start(review_sample=1.0)
    sampled = await gateway.send(HARMLESS)
    assert (sampled["decision"], sampled["queued"], office.general.sees()) == ("allow", True, [sampled["id"]])
    assert not (await gateway.send(HARMLESS, store="false"))["queued"]


async def test_an_animation_too_long_to_check_is_reviewed_frame_by_frame(office, start):
    frames = [scene(seed=seed) for seed in range(20)]
    id_ = (await (await start()).send(HARMLESS, encoded(frames)))["id"]
    assert expect(200, office.general.open(id_))["frames"] == 20
    assert office.general.open(id_, "/image").headers["content-type"] == "image/webp"
    assert distance(office.general.open(id_, "/image?frame=19").content, encoded(frames[19])) < 4
    expect(404, office.general.open(id_, "/image?frame=20"), "0 to 19")


async def test_any_prompt_can_be_stored(office, database, start):
    gateway = await start(remote=True)
    body = f'{{"image": "{base64.b64encode(IMAGE).decode()}", "prompt": "{FLAGGED} \\u0000 \\ud83d"}}'
    id_ = expect(200, await gateway.http.post("/v1/moderate", content=body))["id"]
    assert expect(200, office.first.open(id_))["prompt"] == f"{FLAGGED} \ufffd ?"


async def test_a_full_queue_still_gives_the_verdict(office, start):
    gateway = await start(remote=True, cap=1)
    before = counted("full")
    verdicts = [await gateway.send(), await gateway.send()]
    assert [(each["decision"], each["queued"]) for each in verdicts] == [("review", True), ("review", False)]
    assert (counted("full") - before, office.first.sees()) == (1, [verdicts[0]["id"]])


@pytest.mark.parametrize("token", ["service", "wrong"])
async def test_a_registry_out_of_reach_still_gives_the_verdict_and_never_a_404(start, token):
    gateway = await start(remote=True, token=token)
    if token == "service":
        await gateway.server.stop(0)
    before, verdict = counted("unavailable"), await gateway.send()
    assert (verdict["decision"], verdict["queued"], counted("unavailable") - before) == ("review", False, 1)
    for method in ("GET", "DELETE"):
        expect(503, await gateway.http.request(method, f"/v1/moderations/{verdict['id']}"), "review queue")


async def test_a_queue_that_hangs_is_waited_for_once(start, monkeypatch):
    gateway = await start()
    gateway.moderator.use_queue(SimpleNamespace(add=lambda _: asyncio.Event().wait()))
    monkeypatch.setattr(queueing, "_SHORT_PATIENCE_SECONDS", 0.01)
    for patience in (0.01, 3600):
        monkeypatch.setattr(queueing, "_PATIENCE_SECONDS", patience)
        assert not (await asyncio.wait_for(gateway.send(), 60))["queued"]


async def test_erasing_clears_the_gateways_caches(start, tmp_path):
    with Redis(tmp_path / "redis.log") as redis:
        gateway = await start(redis_url=redis.url)
        image = with_chunks(IMAGE, chunk(b"tEXt", f"parameters\0{FLAGGED}\nSteps: 20, Seed: 1".encode()))
        verdict, _ = await gateway.send("", image), await gateway.send("", image)
        path = f"/v1/moderations/{verdict['id']}"
        assert expect(200, await gateway.http.get(path))["prompt"] == FLAGGED
        assert (len(gateway.engine.looks), len(redis.client.keys())) == (1, 1)
        new = []
        await gateway.moderator._images.open(image, Tile(32), keep=False, if_new=new.append)
        assert new, "the file's own prompt is still in memory"
        expect(204, await gateway.http.delete(path))
        assert redis.client.keys() == []
        await gateway.send("", image)
        assert len(gateway.engine.looks) == 2

import asyncio
from contextlib import aclosing, asynccontextmanager

import pytest

from kithguard.core.access import hash_token
from kithguard.core.errors import Unavailable
from kithguard.core.guideline import Guideline
from kithguard.core.settings import PeerSettings, StoreSettings
from kithguard.registry import versions
from kithguard.registry import watch as watching
from kithguard.registry.remote import remote_watch
from kithguard.registry.rpc import add_watch_service
from kithguard.registry.store import OPERATOR
from kithguard.transport.rpc import create_server, open_channel
from tests.registry.harness import ADMIN, HOME, Site, expect, guideline, png
from tests.support.postgres import Postgres

SERVICE_TOKEN = "service-token-for-tests"


@asynccontextmanager
async def served(registry):
    server = create_server()
    add_watch_service(server, registry, SERVICE_TOKEN)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        async with open_channel(f"127.0.0.1:{port}", PeerSettings()) as channel:
            yield server, channel
    finally:
        await server.stop(0)


@pytest.fixture(params=["in process", "over gRPC"])
def follow(request, monkeypatch):
    monkeypatch.setattr(watching, "HEARTBEAT_SECONDS", 0.2)

    @asynccontextmanager
    async def stream(registry):
        async with served(registry) as (_, channel):
            remote = request.param == "over gRPC"
            snapshots = remote_watch(channel, SERVICE_TOKEN) if remote else watching.watch(registry)
            async with aclosing(snapshots), asyncio.timeout(120):
                yield snapshots

    return stream


async def until(snapshots, holds):
    async for snapshot in snapshots:
        if holds(snapshot):
            return snapshot
    pytest.fail("the watch ended")


async def test_a_watch_follows_changes_made_through_another_connection(site, follow):
    with Site(site.settings) as elsewhere:
        async with follow(site.registry) as snapshots:
            first = await anext(snapshots)
            assert await anext(snapshots) is first

            elsewhere.admin.release()
            client = elsewhere.admin.invite("a-product", "client", expires_in=60)
            grown = await until(snapshots, lambda now: hash_token(client.token) in now.callers_by_token_hash)
            assert grown.revision > first.revision
            assert grown == site.registry.snapshot()
            assert grown.communities["dwarfism"] is first.communities["dwarfism"]
            assert "deaf" not in first.communities

            expect(200, elsewhere.admin.revoke(client))
            expect(200, elsewhere.admin.post(f"{HOME}/retire"))
            shrunk = await until(snapshots, lambda now: "deaf" not in now.communities)
            assert shrunk.callers_by_token_hash == first.callers_by_token_hash


def test_a_write_that_puts_nothing_in_force_keeps_the_snapshot(site, admin):
    before = site.registry.snapshot()
    admin.draft()
    expect(201, admin.add_example(png(), {}))
    assert site.registry.snapshot() is before


async def test_there_is_no_heartbeat_without_the_database(tmp_path, follow):
    with Postgres() as server, Site(StoreSettings(tmp_path, server.url(), admin_token=ADMIN)) as site:
        async with follow(site.registry) as snapshots:
            await anext(snapshots)
            server.stop()
            with pytest.raises(Unavailable, match="database"):
                await until(snapshots, lambda _: False)


@pytest.mark.parametrize("token", ["", "wrong", ADMIN])
async def test_only_the_service_token_opens_the_stream(site, token):
    async with served(site.registry) as (_, channel):
        with pytest.raises(Unavailable, match="service token"):
            await anext(remote_watch(channel, token))


async def test_a_stream_that_goes_silent_or_breaks_is_an_outage(site, monkeypatch):
    monkeypatch.setattr(watching, "HEARTBEAT_SECONDS", 600)
    async with served(site.registry) as (server, channel):
        with pytest.raises(Unavailable, match="silent"):
            await until(remote_watch(channel, SERVICE_TOKEN, silence=0.5), lambda _: False)
        snapshots = remote_watch(channel, SERVICE_TOKEN)
        await anext(snapshots)
        await server.stop(0)
        with pytest.raises(Unavailable, match="Cannot watch"):
            await anext(snapshots)


async def test_two_hundred_large_guidelines_are_sent_once(site, admin):
    with site.registry.change(OPERATOR, None) as change:
        for number in range(200):
            large = Guideline.model_validate(guideline(f"community-{number}", background="Words. " * 15_000))
            versions.found(change, large.id)
            versions.put_in_force(
                change, large.id, versions.add_draft(change, large, 0, None, "{}"), undo_to=None
            )
    async with (
        served(site.registry) as (_, channel),
        aclosing(remote_watch(channel, SERVICE_TOKEN)) as snapshots,
    ):
        first = await anext(snapshots)
        admin.release("community-7")
        second = await until(snapshots, lambda now: now is not first)
    assert len(second.communities) == 203
    assert [name for name, live in second.communities.items() if live is not first.communities[name]] == [
        "community-7"
    ]

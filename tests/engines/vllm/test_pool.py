"""The vLLM engine on several replicas, and on ones that come and go."""

import asyncio
import contextlib
import socket
import ssl
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.errors import Overloaded, Unavailable
from kithguard.engines.base import Look
from kithguard.engines.vllm.pool import preference
from tests.support.needs import program
from tests.support.vllm_inputs import disc_frame
from tests.support.vllm_standin import StandIn, standin_answer
from tests.support.vllm_tape import BATCH, MODEL, recorded_error
from tests.support.vllm_waiting import eventually

LOOKS = [Look(disc_frame((shade, 0, 0), side=8), ("Is it red?",)) for shade in range(32)]
ANSWERS = [pytest.approx([standin_answer(look.frame.digest, "Is it red?")]) for look in LOOKS]


@pytest.fixture
def other():
    with StandIn() as server:
        yield server


def frames_sent(server):
    digests = {request["messages"][0][0]["content"][0]["uuid"] for request in server.sent_to(BATCH)}
    return digests & {look.frame.digest for look in LOOKS}


async def until_in_use(engine, *servers):
    async def in_use():
        for server in servers:
            server.requests.clear()
        await engine.ask(LOOKS)
        return all(map(frames_sent, servers))

    await eventually(in_use)


async def is_down(engine):
    with contextlib.suppress(Unavailable):
        return not await engine.info()
    return True


async def test_every_process_sends_an_image_to_the_same_replica(connect, server, other):
    first, second = connect(server, other), connect(other, server)
    await until_in_use(second, server, other)
    await until_in_use(first, server, other)
    assert await second.ask(LOOKS) == ANSWERS
    assert not frames_sent(server) & frames_sent(other)


@given(st.text(), st.lists(st.text(), min_size=2, unique=True))
def test_losing_a_replica_moves_only_its_own_frames(digest, replicas):
    def choose(names):
        return max(names, key=lambda name: preference(digest, name))

    assert choose(replicas) in (replicas[0], choose(replicas[1:]))


async def test_no_call_fails_when_one_of_two_replicas_dies_under_load(connect, server, other):
    engine = connect(server, other)
    await until_in_use(engine, server, other)
    other.requests.clear()
    other.running.clear()
    asking = asyncio.create_task(engine.ask(LOOKS))
    await eventually(lambda: asyncio.to_thread(frames_sent, other))
    other.stop()
    assert await asking == ANSWERS
    assert await engine.ask(LOOKS) == ANSWERS
    other.running.set()


async def test_calls_leave_a_replica_that_freezes(connect, server, other):
    engine = connect(server, other, check_within=1)
    await until_in_use(engine, server, other)
    server.running.clear()
    async with asyncio.timeout(20):
        assert await engine.ask(LOOKS) == ANSWERS


async def test_a_full_queue_is_not_passed_on_to_the_next_replica(connect, server, other):
    engine = connect(server, other)
    await until_in_use(engine, server, other)
    look = next(look for look in LOOKS if look.frame.digest in frames_sent(server))
    server.faults[BATCH].append(recorded_error("queue_full"))
    with pytest.raises(Overloaded):
        await engine.ask([look])
    assert look.frame.digest not in frames_sent(other)


async def test_the_engine_starts_before_vllm_and_follows_it_up_and_down(connect):
    with StandIn() as server:
        engine = connect(server)
    with pytest.raises(Unavailable, match="cannot be reached"):
        await engine.info()
    with pytest.raises(Unavailable):
        await engine.ask(LOOKS)

    revisions = set()
    for _ in range(2):
        with StandIn(port=server.port):
            revisions.add((await eventually(engine.info)).revision)
            assert await engine.ask(LOOKS) == ANSWERS
        await eventually(lambda: is_down(engine))
    assert len(revisions) == 1


async def test_a_failing_health_check_makes_the_engine_unavailable(connect, server):
    engine = connect(server)
    await engine.info()
    server.faults["/health"].extend([(503, "")] * 10_000)
    assert await eventually(lambda: is_down(engine))


async def test_each_address_of_a_name_is_a_replica(connect, server):
    addresses = ["127.0.0.1"]

    async def resolve(host):
        assert host == "pool.test"
        if not addresses:
            raise socket.gaierror
        return addresses

    try:
        second = StandIn("127.0.0.2", server.port)
    except OSError:
        pytest.skip("needs a second loopback address")
    with second:
        engine = connect(f"http://pool.test:{server.port}", resolve=resolve)
        await until_in_use(engine, server)
        addresses.append("127.0.0.2")
        await until_in_use(engine, server, second)

        addresses.clear()
        await asyncio.sleep(0.1)
        await until_in_use(engine, server, second)

        async def has_left():
            server.requests.clear()
            return await engine.ask(LOOKS) == ANSWERS and not frames_sent(server)

        addresses.append("127.0.0.2")
        await eventually(has_left)


async def test_a_name_with_no_address_is_unavailable(connect):
    async def resolve(host):
        raise socket.gaierror

    with pytest.raises(Unavailable, match=r"pool\.test has no address"):
        await connect("http://pool.test", resolve=resolve).info()


async def test_a_certificate_is_checked_against_the_name_not_the_address(connect, tmp_path, monkeypatch):
    async def resolve(host):
        return ["127.0.0.1"]

    pem = tmp_path / "pool.pem"
    options = "req -x509 -nodes -newkey rsa:2048 -subj /CN=pool.test -addext subjectAltName=DNS:pool.test"
    subprocess.run([program("openssl"), *options.split(), "-keyout", pem, "-out", pem], check=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    server = StandIn()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        assert (
            await connect(f"https://pool.test:{server.port}", resolve=resolve).ask(LOOKS[:1]) == ANSWERS[:1]
        )
        with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
            await connect(f"https://other.test:{server.port}", resolve=resolve).info()


async def test_a_mixed_pool_has_a_revision_of_its_own(connect, server, other):
    other.fingerprint += "-upgraded"
    mixed = connect(server, other)
    await until_in_use(mixed, server, other)
    revisions = [(await engine.info()).revision for engine in (connect(server), connect(other), mixed)]
    assert len(set(revisions)) == 3


async def test_a_pool_keeps_to_one_model(connect, server, other):
    other.model = "Another/SmolVLM-500M-Instruct"
    other.running.clear()
    engine = connect(server, other)
    assert (await engine.info()).name == MODEL
    other.running.set()
    await eventually(lambda: asyncio.to_thread(other.sent_to, BATCH))
    await asyncio.sleep(0.1)
    await engine.ask(LOOKS)
    assert (await engine.info()).name == MODEL
    assert not frames_sent(other)

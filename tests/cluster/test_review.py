"""What was acknowledged survives kill -9: of separate services on PostgreSQL, and of `serve` on SQLite."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.cluster.load import ADMIN, PROMPT, fresh_case, moderate, new_token, publish
from tests.support.cluster import ADMIN_TOKEN, bearer, serve
from tests.support.processes import wait_for
from tests.support.queues import Receiver

QUEUE = "/v1/communities/general/queue"


def queue_until_killed(gateway, headers, kill):
    """The ids that were acknowledged, before the kill and while it happened."""
    acknowledged, killed = [], []

    def send():
        while not killed:
            with suppress(httpx.TransportError):
                reply = moderate(gateway, fresh_case("review"), headers)
                if reply.is_success and reply.json()["queued"]:
                    acknowledged.append(reply.json()["id"])

    with ThreadPoolExecutor(3) as threads:
        senders = [threads.submit(send) for _ in range(3)]
        try:
            wait_for(lambda: len(acknowledged) >= 8)
            kill()
        finally:
            killed.append(True)
        for sender in senders:
            sender.result()
    return acknowledged


def assert_all_there(gateway, registry, headers, ids):
    for id_ in ids:
        assert gateway.http.get(f"/v1/moderations/{id_}", headers=headers).json()["prompt"] == PROMPT
        assert registry.http.get(f"{QUEUE}/{id_}/image", headers=ADMIN).content.startswith(b"\xff\xd8")


def allow(registry, id_):
    registry.http.put(f"{QUEUE}/{id_}/rating", json={"decision": "allow"}, headers=ADMIN).raise_for_status()


def test_the_queue_outlives_its_registry_and_its_database(cluster):
    gateway, (doomed, survivor) = cluster.gateways[0], cluster.registries
    token = new_token(survivor, [gateway], "a-reviewed-product")
    headers = bearer(token["token"])

    def kill():
        doomed.kill()
        wait_for(lambda: moderate(gateway, fresh_case("review"), headers).json()["queued"])
        cluster.postgres.kill()

    with Receiver() as receiver:
        hook = survivor.http.put(
            f"/v1/tokens/{token['id']}/webhook", json={"url": receiver.url}, headers=ADMIN
        )
        ids = queue_until_killed(gateway, headers, kill)
        verdict = moderate(gateway, fresh_case("review"), headers).json()
        assert (verdict["decision"], verdict["queued"]) == ("review", False)
        assert gateway.metric("kithguard_review_queued_total", result="unavailable")
        cluster.postgres.start()
        survivor.wait_ready()
        assert_all_there(gateway, survivor, headers, ids)
        allow(survivor, ids[0])
        assert wait_for(lambda: receiver.heard(hook.json()["secret"])) == [(ids[0], "allow")]
    assert survivor.http.get(f"/v1/moderations/{ids[0]}", headers=headers).json()["outcome"] == "allow"
    assert PROMPT not in gateway.log() + survivor.log()


def test_items_ratings_and_undelivered_outcomes_outlive_serve(tmp_path):
    with serve(tmp_path) as server, Receiver() as receiver:
        publish(server, "general", always=True)
        command = [
            server.command()[0],
            "token",
            "webhook",
            "loopback",
            receiver.url,
            f"--server={server.url}",
        ]
        made = subprocess.run(command, env={"KITHGUARD_TOKEN": ADMIN_TOKEN}, capture_output=True, check=True)
        receiver.status = 503
        rated = moderate(server, fresh_case("review"), {}).json()["id"]
        allow(server, rated)
        wait_for(lambda: server.metric("kithguard_webhooks_total", result="failed"))
        ids = queue_until_killed(server, {}, server.kill)
        receiver.status = 204
        server.start().wait_ready()
        assert_all_there(server, server, {}, ids)
        assert wait_for(lambda: receiver.heard(made.stdout.decode().strip())) == [(rated, "allow")]
        assert server.http.get(f"/v1/moderations/{rated}").json()["outcome"] == "allow"

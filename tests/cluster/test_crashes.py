"""Each part is killed or frozen under load. `Load` fails a test on any wrong verdict or hang."""

import pytest

from tests.cluster.load import (
    ADMIN,
    Load,
    fresh_case,
    judges_rightly,
    moderate,
    publish,
    reaches,
    wait_for_version,
    wait_until_seen,
)
from tests.support.processes import wait_for


@pytest.mark.parametrize("part", ["gateways", "detectors", "registries", "vllms"])
def test_killing_one_of_two_replicas_fails_no_request(cluster, part):
    victim = getattr(cluster, part)[0]
    with Load(cluster.gateways) as load:
        victim.kill()
        load.wait_for_verdicts()
        victim.start().wait_ready()
        load.wait_for_verdicts()
    assert load.failures == []


@pytest.mark.parametrize("part", ["detectors", "vllms"])
def test_killing_every_replica_gives_503_until_one_is_back(cluster, part):
    victims = getattr(cluster, part)
    with Load(cluster.gateways) as load:
        for victim in victims:
            victim.kill()
        load.wait_for_failures()
        wait_for(lambda: all(gateway.status("/readyz") == 503 for gateway in cluster.gateways))
        assert all(gateway.status("/healthz") == 200 for gateway in cluster.gateways)
        victims[0].start()
        load.wait_for_verdicts()
    assert all(failure.startswith("Could not check general") for failure in load.failures)
    wait_for(lambda: all(gateway.ready() for gateway in cluster.gateways))


def test_killing_redis_fails_no_request(cluster):
    with Load(cluster.gateways) as load:
        cluster.redis.kill()
        wait_until_seen(cluster.gateways, "redis", up=False)
        load.wait_for_verdicts()
        cluster.redis.start().wait_ready()
        wait_until_seen(cluster.gateways, "redis", up=True)
        wait_for(cluster.redis.client.dbsize)
    assert load.failures == []


def test_killing_postgresql_stops_changes_and_fails_no_request(cluster):
    registry = cluster.registries[0]
    with Load(cluster.gateways) as load:
        cluster.postgres.kill()
        wait_until_seen(cluster.gateways, "registry", up=False)
        assert registry.http.get("/v1/communities", headers=ADMIN).status_code == 503
        assert (registry.status("/readyz"), registry.status("/healthz")) == (503, 200)
        load.wait_for_verdicts()
        cluster.postgres.start()
        registry.wait_ready()
        wait_for_version(cluster.gateways, "weavers", publish(registry, "weavers"))
    assert load.failures == []


def test_a_frozen_detector_fails_no_request(cluster):
    victim = cluster.detectors[0]
    with Load(cluster.gateways) as load:
        with victim.frozen():
            load.wait_for_each_caller()
        wait_for(lambda: reaches(cluster.gateways[0], victim))
    assert load.failures == []


def test_when_every_detector_is_frozen_requests_get_503_and_do_not_hang(cluster):
    with Load(cluster.gateways) as load:
        with cluster.detectors[0].frozen(), cluster.detectors[1].frozen():
            load.wait_for_failures()
        load.wait_for_verdicts()
    assert all(failure.startswith("Could not check general") for failure in load.failures)


def test_a_frozen_redis_fails_no_request(cluster):
    with Load(cluster.gateways) as load:
        with cluster.redis.frozen():
            wait_until_seen(cluster.gateways, "redis", up=False)
            load.wait_for_verdicts()
        # Replies to abandoned calls arrive now, and must not be taken for another image's answers.
        wait_until_seen(cluster.gateways, "redis", up=True)
        load.wait_for_verdicts()
    assert load.failures == []


def test_one_communitys_detector_being_down_fails_only_its_requests(cluster):
    gateway, own = cluster.gateways[0], cluster.own_detectors["rowers"]
    with Load(cluster.gateways) as load:
        own.kill()
        for fields in ({"prompt": "two rowers"}, {"communities": "rowers"}):
            refusal = moderate(gateway, fresh_case("allow"), **fields)
            assert (refusal.status_code, refusal.json()["code"]) == (503, "unavailable")
            assert refusal.json()["detail"].startswith("Could not check rowers:")
        wait_until_seen(cluster.gateways, "detector:rowers", up=False)
        assert gateway.ready()
        load.wait_for_verdicts()
        own.start()
        wait_for(lambda: judges_rightly(gateway, prompt="two rowers"))
    assert load.failures == []

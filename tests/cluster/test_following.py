"""Gateways follow the registry."""

import grpc
import pytest

from kithguard.v1.moderation_pb2 import ModerateRequest
from kithguard.v1.moderation_pb2_grpc import ModerationStub
from tests.cluster.load import (
    ADMIN,
    Load,
    fresh_case,
    judges_rightly,
    knows,
    moderate,
    new_token,
    publish,
    wait_for_version,
    wait_until_seen,
)
from tests.support.cluster import bearer
from tests.support.processes import wait_for


def test_a_new_community_is_served_by_the_default_pool_with_no_failed_request(cluster):
    case = fresh_case("review")
    assert moderate(cluster.gateways[0], case, communities="potters").json()["code"] == "unknown_community"
    with Load(cluster.gateways) as load:
        version = publish(cluster.registries[1], "potters")
        wait_for_version(cluster.gateways, "potters", version)
        load.wait_for_verdicts()
    assert load.failures == []
    for gateway in cluster.gateways:
        results = moderate(gateway, case, prompt="two potters").json()["communities"]
        (potters,) = [each for each in results if each["id"] == "potters"]
        assert (potters["version"], potters["status"], potters["decision"]) == (version, "checked", "review")


def test_a_revoked_token_stops_working_on_every_gateway(cluster):
    token = new_token(cluster.registries[0], cluster.gateways, "revoked-client")
    assert all(judges_rightly(gateway, headers=bearer(token["token"])) for gateway in cluster.gateways)

    cluster.registries[1].http.delete(f"/v1/tokens/{token['id']}", headers=ADMIN).raise_for_status()

    wait_for(lambda: not any(knows(gateway, token["token"]) for gateway in cluster.gateways))
    for gateway in cluster.gateways:
        assert moderate(gateway, fresh_case(), bearer(token["token"])).status_code == 401
        with gateway.channel() as channel, pytest.raises(grpc.RpcError) as refusal:
            metadata = [("authorization", f"Bearer {token['token']}")]
            ModerationStub(channel).Moderate(ModerateRequest(image=fresh_case().png), metadata=metadata)
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
        assert judges_rightly(gateway)


def test_a_gateway_needs_a_token_even_on_loopback(cluster):
    assert moderate(cluster.gateways[0], fresh_case(), headers={}).status_code == 401


def test_with_the_registry_down_a_gateway_serves_on_and_a_new_one_answers_503(cluster):
    old, new = cluster.gateways
    with Load([old]) as load:
        for registry in cluster.registries:
            registry.kill()
        new.kill()
        new.start()
        wait_until_seen([old], "registry", up=False)
        # Longer than the gap between heartbeats.
        wait_for(lambda: old.metric("kithguard_snapshot_age_seconds") > 3)
        load.wait_for_verdicts()
        assert old.ready()

        wait_for(lambda: new.status("/healthz") == 200)
        refusal = moderate(new, fresh_case("allow"))
        assert (refusal.status_code, new.status("/readyz")) == (503, 503)
        assert "registry" in refusal.json()["detail"]

        registry = cluster.registries[1].start().wait_ready()
        wait_for_version(cluster.gateways, "sailors", publish(registry, "sailors"))
        wait_until_seen(cluster.gateways, "registry", up=True)
        wait_for(lambda: old.metric("kithguard_snapshot_age_seconds") < 3)
        assert judges_rightly(new.wait_ready())
    assert load.failures == []

"""Starting in any order, and stopping without dropping work."""

import http.client
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from kithguard.v1.moderation_pb2 import ModerateRequest
from kithguard.v1.moderation_pb2_grpc import ModerationStub
from tests.cluster.load import (
    ADMIN,
    PROMPT,
    Load,
    fresh_case,
    judges_rightly,
    moderate,
    publish,
    use_one_question,
    wait_for_version,
)
from tests.support.cluster import Cluster, Vllm, on_vllm
from tests.support.processes import wait_for


def grpc_health(service):
    with service.channel() as channel:
        status = HealthStub(channel).Check(HealthCheckRequest(), timeout=30).status
    return HealthCheckResponse.ServingStatus.Name(status)


def test_services_may_start_before_what_they_depend_on(tmp_path):
    with closing(Cluster(tmp_path, redis=True, postgres=True)) as cluster:
        cluster.postgres.stop()
        (gateway,), (detector,), (registry,) = cluster.gateways, cluster.detectors, cluster.registries
        for service in (gateway, detector):
            service.start()
            wait_for(lambda service=service: service.status("/readyz") == 503)
            assert grpc_health(service) == "NOT_SERVING"
        registry.start()
        wait_for(lambda: "database is unavailable" in registry.log())

        cluster.postgres.start()
        cluster.vllms[0].start()
        gateway.wait_ready()
        use_one_question(cluster)
        assert judges_rightly(gateway)
        assert registry.running
        wait_for(lambda: {grpc_health(service) for service in cluster.services} == {"SERVING"})

        cluster.redis.start().wait_ready()
        wait_for(lambda: judges_rightly(gateway) and cluster.redis.client.dbsize())


def test_a_registry_that_is_waiting_for_its_database_stops_on_sigterm(cluster, another):
    nothing_listens = cluster.redis.reserve_port()
    registry = another(
        cluster.registries[0], database_url=f"postgresql://u:hunter2@127.0.0.1:{nothing_listens}/d"
    )
    wait_for(lambda: "database is unavailable" in registry.log())
    assert registry.stop() == 0
    assert "hunter2" not in registry.log()


def test_a_draining_service_is_not_ready_and_serves_until_a_second_signal(cluster, another):
    detector = another(cluster.detectors[0], drain=600)
    registry = another(cluster.registries[0], drain=600)
    gateway = another(
        cluster.gateways[0], drain=600, detector=detector.grpc_address, registry=registry.grpc_address
    )
    services = [each.wait_ready() for each in (gateway, detector, registry)]
    for service in services:
        service.send_signal(signal.SIGTERM)

    wait_for(
        lambda: {(each.status("/readyz"), grpc_health(each)) for each in services} == {(503, "NOT_SERVING")}
    )
    assert {service.status("/healthz") for service in services} == {200}
    assert judges_rightly(gateway)
    assert registry.http.get("/v1/communities", headers=ADMIN).status_code == 200
    assert [service.stop() for service in services] == [-signal.SIGTERM] * 3


def test_calls_in_flight_finish_when_the_gateway_and_the_detector_get_sigterm(cluster, another, tmp_path):
    rest_case, grpc_case = fresh_case("review"), fresh_case("allow")
    with Vllm(tmp_path / "vllm.log") as vllm, ThreadPoolExecutor() as threads:
        detector = another(cluster.detectors[0], **on_vllm(vllm))
        gateway = another(cluster.gateways[0], detector=detector.grpc_address).wait_ready()
        with gateway.channel() as channel:
            with vllm.frozen():
                over_rest = threads.submit(moderate, gateway, rest_case)
                over_grpc = ModerationStub(channel).Moderate.future(
                    ModerateRequest(image=grpc_case.png, prompt=PROMPT),
                    metadata=[("authorization", ADMIN["Authorization"])],
                )
                wait_for(lambda: detector.metric("kithguard_queue_depth") == 2)
                for service in (gateway, detector):
                    service.send_signal(signal.SIGTERM)
                wait_for(lambda: gateway.status("/healthz") is None and detector.status("/healthz") is None)
                assert not over_rest.done() and not over_grpc.done()
            assert rest_case.is_judged_by(over_rest.result().json())
            assert over_grpc.result().decision == "allow"
            # The idle connection does not hold them up.
            assert (gateway.wait_exit(), detector.wait_exit()) == (0, 0)
    assert {entry["level"] for entry in detector.entries()} == {"info"}


def test_a_write_in_flight_finishes_when_the_registry_gets_sigterm_and_watchers_do_not_hold_it(cluster):
    registry, other = cluster.registries
    other.kill()
    wait_for_version(cluster.gateways, "anglers", publish(registry, "anglers"))
    body = json.dumps({"name": "made-while-stopping", "role": "client"}).encode()
    with closing(http.client.HTTPConnection("127.0.0.1", registry.port, timeout=60)) as connection:
        headers = ADMIN | {"Content-Length": str(len(body)), "Expect": "100-continue"}
        connection.request("POST", "/v1/tokens", headers=headers)
        assert connection.sock.recv(100, socket.MSG_PEEK).startswith(b"HTTP/1.1 100")
        registry.send_signal(signal.SIGTERM)
        wait_for(lambda: registry.status("/healthz") is None)
        connection.send(body)
        assert connection.getresponse().status == 201
    assert registry.wait_exit() == 0
    assert "made-while-stopping" in other.start().wait_ready().http.get("/v1/tokens", headers=ADMIN).text


def test_stopping_one_replica_of_each_service_fails_no_request(cluster):
    with Load(cluster.gateways) as load:
        assert [each[0].stop() for each in (cluster.detectors, cluster.registries, cluster.gateways)] == [
            0
        ] * 3
        load.wait_for_verdicts()
    assert load.failures == []


def test_a_port_in_use_is_named(cluster, another):
    taken = cluster.gateways[0]
    clashes = {
        "--port": another(taken, port=taken.port),
        "--grpc-port": another(taken, grpc_port=taken.grpc_port),
    }
    for flag, service in clashes.items():
        assert service.wait_exit() == 2
        (line,) = service.log().splitlines()
        assert f"another {flag}" in line


@pytest.mark.parametrize("part", ["gateways", "registries"])
def test_no_model_library_is_loaded(cluster, part):
    service = getattr(cluster, part)[1]
    libraries = Path(f"/proc/{service.pid}/maps").read_text()
    assert "cygrpc" in libraries
    assert "libtorch" not in libraries

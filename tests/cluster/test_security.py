"""The service token, TLS, and what logs hold."""

import base64
import ssl
import subprocess

import grpc
import httpx
import pytest

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ListenSettings, PeerSettings
from kithguard.transport.rpc import open_channel
from kithguard.transport.server import Server
from kithguard.v1 import detector_pb2, registry_pb2
from kithguard.v1.detector_pb2_grpc import DetectorStub
from kithguard.v1.moderation_pb2 import ModerateRequest
from kithguard.v1.moderation_pb2_grpc import ModerationStub
from kithguard.v1.registry_pb2_grpc import RegistryStub
from tests.cluster.load import (
    ADMIN,
    PROMPT,
    fresh_case,
    judges_rightly,
    moderate,
    new_token,
    use_one_question,
)
from tests.support.cluster import ADMIN_TOKEN, SERVICE_TOKEN, Cluster, bearer
from tests.support.needs import program
from tests.support.processes import wait_for


def certificate(folder, name, *options):
    key, cert = folder / f"{name}.key", folder / f"{name}.pem"
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    subprocess.run([*command, "-keyout", key, "-out", cert, *options], check=True, capture_output=True)
    return {"tls_cert": cert, "tls_key": key}


@pytest.fixture
def tls(tmp_path):
    """The settings of a service whose certificate a new authority has signed."""
    authority = certificate(tmp_path, "authority", "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", authority["tls_cert"], "-CAkey", authority["tls_key"]]
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    return certificate(tmp_path, "service", *signed, *leaf) | {"tls_ca": authority["tls_cert"]}


def warnings(service):
    return [entry["message"] for entry in service.entries() if entry["level"] == "warning"]


def logs_for_both_peers(gateway, words):
    def told():
        reasons = [message for message in warnings(gateway) if words in message]
        return all(any(peer in reason for reason in reasons) for peer in ("registry", "detector"))

    wait_for(told)


@pytest.mark.parametrize("token", [None, "", SERVICE_TOKEN[:-1], SERVICE_TOKEN + "x", ADMIN_TOKEN])
def test_the_detector_and_the_registry_refuse_any_other_token(cluster, token):
    options = {"metadata": [] if token is None else [("authorization", f"Bearer {token}")], "timeout": 30}
    look = detector_pb2.AskRequest(width=1, height=1, rgb=b"abc", questions=["Is it?"])
    with cluster.detectors[0].channel() as detector, cluster.registries[0].channel() as registry:
        for call in (
            lambda: DetectorStub(detector).Describe(detector_pb2.DescribeRequest(), **options),
            lambda: DetectorStub(detector).Ask(look, **options),
            lambda: next(RegistryStub(registry).Watch(registry_pb2.WatchRequest(), **options)),
        ):
            with pytest.raises(grpc.RpcError) as refusal:
                call()
            assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_gateway_with_the_wrong_service_token_answers_503_and_logs_why(cluster, another):
    gateway = another(cluster.gateways[0], service_token="not-the-token-of-this-cluster")
    logs_for_both_peers(gateway, "service token")
    wait_for(lambda: gateway.status("/readyz") == 503)
    assert moderate(gateway, fresh_case("allow")).status_code == 503


def test_the_service_token_is_not_a_callers_token(cluster):
    assert moderate(cluster.gateways[0], fresh_case(), bearer(SERVICE_TOKEN)).status_code == 401


def test_tls_works_throughout_and_an_untrusted_certificate_is_refused(tmp_path, tls, another):
    stranger = certificate(tmp_path, "stranger")["tls_cert"]
    with Cluster(tmp_path, every=tls | {"trust": tls["tls_ca"]}) as cluster:
        (gateway,) = cluster.gateways
        distrustful = another(gateway, tls_cert=None, tls_key=None, tls_ca=stranger)
        use_one_question(cluster)
        assert gateway.url.startswith("https:")
        assert judges_rightly(gateway)
        request = ModerateRequest(image=fresh_case("review").png, prompt=PROMPT)
        options = {"metadata": [("authorization", ADMIN["Authorization"])], "timeout": 30}
        with gateway.channel() as channel:
            assert ModerationStub(channel).Moderate(request, **options).decision == "review"

        for service in cluster.services:
            with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
                httpx.get(service.url, verify=ssl.create_default_context(cafile=stranger), trust_env=False)
            with pytest.raises(httpx.TransportError):
                httpx.get(f"http://127.0.0.1:{service.port}/healthz", trust_env=False)
            plain = grpc.insecure_channel(service.grpc_address, [("grpc.enable_http_proxy", 0)])
            with plain, pytest.raises(grpc.RpcError) as refusal:
                ModerationStub(plain).Moderate(request, **options)
            assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE

        logs_for_both_peers(distrustful, "CERTIFICATE_VERIFY_FAILED")
        wait_for(lambda: distrustful.status("/readyz") == 503)
        # gRPC's own complaints about these handshakes would not be JSON.
        assert all(service.entries() for service in cluster.services)


def test_a_bad_certificate_setting_is_named(tmp_path, tls):
    other_key = certificate(tmp_path, "other")["tls_key"]
    locked_key = tmp_path / "locked.key"
    lock = ["pkey", "-in", tls["tls_key"], "-out", locked_key, "-aes128", "-passout", "pass:secret"]
    subprocess.run([program("openssl"), *lock], check=True)
    for key, cause in [
        (None, "needs both"),
        (tmp_path / "missing", "No such file"),
        (other_key, "matching"),
        (locked_key, "unencrypted"),
    ]:
        with pytest.raises(InvalidRequest, match=cause):
            Server(ListenSettings(port=0, grpc_port=0, tls_cert=tls["tls_cert"], tls_key=key))
    for authorities in (tmp_path / "missing", other_key):
        with pytest.raises(InvalidRequest, match="--tls-ca"):
            open_channel("127.0.0.1:1", PeerSettings(tls_ca=authorities))


@pytest.mark.parametrize("given", [None, "trace-7f3a", 'not "safe"'])
def test_one_request_id_is_in_the_reply_and_in_the_gateways_and_the_detectors_logs(cluster, given):
    gateway = cluster.gateways[0]
    reply = moderate(gateway, fresh_case(), ADMIN | ({"X-Request-ID": given} if given else {}))
    request_id = reply.headers["X-Request-ID"]
    assert request_id == given if given == "trace-7f3a" else request_id.startswith("req_")

    def calls():
        entries = [entry for service in (gateway, *cluster.detectors) for entry in service.entries()]
        return [
            (each["service"], each["route"])
            for each in entries
            if each["request_id"] == request_id and "route" in each
        ]

    wait_for(lambda: calls() == [("gateway", "/v1/moderate"), ("detector", "Detector/Ask")])


def test_logs_are_json_and_hold_no_prompt_image_or_token(cluster):
    """They also cover the outages of every test that used this cluster before."""
    gateway, case = cluster.gateways[0], fresh_case()
    token = new_token(cluster.registries[0], cluster.gateways, "logged-client")["token"]
    image, wrong_token = base64.b64encode(case.png).decode(), "a-mistyped-token"
    bodies = [
        {"image": image, "prompt": PROMPT},
        {"image": image[:-40], "prompt": PROMPT},
        {"image": [PROMPT]},
    ]
    replies = [gateway.http.post("/v1/moderate", json=body, headers=bearer(token)) for body in bodies]
    replies += [moderate(gateway, case, bearer(wrong_token)), gateway.http.get(f"/{PROMPT}?token={token}")]
    assert [reply.status_code for reply in replies] == [200, 400, 400, 401, 404]
    wait_for(lambda: replies[-1].headers["X-Request-ID"] in gateway.log())

    for service in cluster.services:
        for entry in service.entries():
            assert entry.keys() >= {"time", "level", "service", "message", "request_id"}
            assert entry["level"] != "error", entry
        for secret in (
            "vermilion",
            "iVBORw0KGgo",
            "IHDR",
            "base64",
            token,
            wrong_token,
            ADMIN_TOKEN,
            SERVICE_TOKEN,
        ):
            assert secret not in service.log()

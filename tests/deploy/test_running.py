"""The real processes, started with what the chart and Compose give them."""

import base64
import re

import grpc
import httpx
import pytest

from kithguard.core import limits
from kithguard.gateway.bodies import BATCH_BYTES
from kithguard.v1 import moderation_pb2, moderation_pb2_grpc
from tests.deploy.rendering import SECRETS, chart_containers, compose, compose_containers, of_kind, render
from tests.deploy.stack import modules_missing_from_the_small_image, running
from tests.support.cluster import bearer
from tests.support.images import encoded, noise, scene
from tests.support.labelled_sets import case, zipped
from tests.support.processes import PATIENCE, wait_for
from tests.support.tiny_models import tiny_siglip
from tests.support.vllm_tape import MODEL

ADMIN = bearer(SECRETS["ADMIN_TOKEN"])
IMAGE = encoded(scene())


def test_the_small_image_lacks_the_model_libraries_and_has_those_of_insights():
    missing = {*modules_missing_from_the_small_image()}
    assert {"torch", "transformers", "peft"} <= missing
    assert not {"matplotlib", "pandas", "scipy", "sklearn", "statsmodels"} & missing


def test_the_chart_moderates_through_each_detector_pool_and_redis(tmp_path):
    values = {
        "model": {"name": MODEL, "revision": "abcdef0"},
        "detectors": {"own": {"communities": ["dwarfism"]}},
        "gateway": {"args": ["--shadow=dwarfism"]},
    }
    containers = chart_containers(render(values))
    admin = bearer(containers["kithguard-registry"].env["KITHGUARD_ADMIN_TOKEN"])
    with running(containers, tmp_path) as processes:
        reply = processes["kithguard-gateway"].http.post(
            "/v1/moderate", files={"image": IMAGE}, data={"prompt": "a man with dwarfism"}, headers=admin
        )
        checked = {each["id"]: each for each in reply.json()["communities"] if each["status"] == "checked"}
        assert checked.keys() == {"general", "dwarfism"} and checked["dwarfism"]["shadow"]
        for pool in ("default", "own"):
            assert processes[f"kithguard-detector-{pool}"].metric("kithguard_batch_size_count") == 1
        assert processes["kithguard-redis"].client.dbsize() == 1


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    containers = compose_containers(compose(gpu=True))
    containers["detector"].env["KITHGUARD_EMBEDDER"] = tiny_siglip(tmp_path_factory.mktemp("embedder"))
    with running(containers, tmp_path_factory.mktemp("compose")) as processes:
        yield processes


@pytest.fixture
def proxy(site):
    with httpx.Client(base_url=site["proxy"].url, headers=ADMIN, timeout=120, trust_env=False) as client:
        yield client


def routes_of(site, name):
    """Each method, path pattern and example path. A route that both have is the gateway's."""
    paths = {each: site[each].http.get("/openapi.json").json()["paths"] for each in ("gateway", "registry")}
    for pattern, methods in paths[name].items():
        if pattern not in (paths["gateway"] if name == "registry" else ("/healthz", "/readyz", "/metrics")):
            yield from ((method, pattern, re.sub(r"{\w+}", "1", pattern)) for method in methods)


@pytest.mark.parametrize("name", ["gateway", "registry"])
def test_the_proxy_sends_every_route_to_the_service_that_has_it(site, proxy, name):
    del proxy.headers["Authorization"]
    for method, pattern, path in routes_of(site, name):
        assert proxy.request(method, path).status_code == 401
        assert site[name].metric("kithguard_requests_total", route=pattern, status="401") >= 1


@pytest.mark.parametrize("name", ["gateway", "registry"])
def test_the_ingress_sends_every_route_to_the_service_that_has_it(site, charts, name):
    (rule,) = of_kind(charts["full"], "Ingress")["kithguard-rest"]["spec"]["rules"]
    backends = {each["path"]: each["backend"]["service"]["name"] for each in rule["http"]["paths"]}

    def backend(path):
        matches = [prefix for prefix in backends if f"{path}/".startswith(f"{prefix.rstrip('/')}/")]
        return backends[max(matches, key=len)] if matches else None

    assert {backend(path) for _, _, path in routes_of(site, name)} == {f"kithguard-{name}"}
    assert (backend("/metrics"), backend("/console/sign-in")) == (None, "kithguard-registry")


@pytest.mark.parametrize("path", ["/metrics", "/metrics/", "/v1/%2e%2e/metrics", "/"])
def test_the_proxy_does_not_show_metrics(proxy, path):
    reply = proxy.get(path)
    assert (reply.status_code, reply.headers["content-type"]) == (404, "application/problem+json")


def test_a_preview_reaches_the_model(proxy):
    example = {"image": base64.b64encode(IMAGE).decode(), "labels": {"violence": False}}
    assert proxy.post("/v1/communities/general/examples", json=example).status_code == 201
    assert proxy.post("/v1/communities/general/versions/1/preview").json()["examples"] == 1


def test_the_console_is_served_through_the_proxy(proxy):
    del proxy.headers["Authorization"]
    page = proxy.get("/console", follow_redirects=True)
    assert (page.url.port, page.headers["content-type"].split(";")[0]) == (proxy.base_url.port, "text/html")


def test_a_trainer_learns_from_an_uploaded_set_through_the_detector(site, proxy):
    labelled = zipped(*(case(number, "omitted-person") for number in range(16)))
    job = proxy.post("/v1/communities/dwarfism/jobs/upload", content=labelled).headers["location"]
    wait_for(lambda: proxy.get(job).json()["finished"], PATIENCE)
    assert proxy.get(job).json()["version"] == 2, proxy.get(job).text
    assert wait_for(lambda: site["trainer"].metric("kithguard_training_attempts_total", outcome="done")) == 1


def test_an_image_at_the_size_limit_passes_the_proxy(proxy):
    image = IMAGE.ljust(limits.IMAGE_BYTES, b"\0")
    assert proxy.post("/v1/moderate", files={"image": image}).json()["decision"] == "allow"


def test_a_large_upload_gets_the_services_own_refusal(proxy):
    body = (bytes(limits.MIB) for _ in range(BATCH_BYTES // limits.MIB + 1))
    length = str((BATCH_BYTES // limits.MIB + 1) * limits.MIB)
    headers = {"Content-Length": length, "Content-Type": "application/json"}
    assert proxy.post("/v1/moderate/batch", content=body, headers=headers).json()["code"] == "too_large"
    refused = proxy.post("/v1/moderate", files={"image": bytes(32 * limits.MIB)}, headers=bearer("wrong"))
    assert refused.json()["code"] == "unauthenticated"


def test_grpc_streams_pass_the_proxy(site):
    request = moderation_pb2.ModerateRequest(image=encoded(noise((1000, 1000))))
    address = f"127.0.0.1:{site['proxy'].grpc_port}"
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        replies = moderation_pb2_grpc.ModerationStub(channel).ModerateStream(
            iter([request] * 2), metadata=[("authorization", ADMIN["Authorization"])], timeout=120
        )
        assert [reply.decision for reply in replies] == ["allow", "allow"]


def test_a_service_that_is_down_is_a_503_problem(site, proxy):
    site["registry"].kill()
    reply = proxy.get("/v1/communities")
    site["registry"].start().wait_ready()
    assert (reply.status_code, reply.headers["content-type"]) == (503, "application/problem+json")
    assert reply.json()["code"] == "unavailable"


def test_the_openai_sdk_can_read_the_proxys_own_error(site, proxy):
    site["gateway"].kill()
    reply = proxy.post("/openai/v1/moderations", json={})
    site["gateway"].start().wait_ready()
    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unavailable")

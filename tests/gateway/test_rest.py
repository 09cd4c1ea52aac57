import asyncio
import base64
import json

import httpx
import pytest

from kithguard.core import limits
from kithguard.core.access import Caller, hash_token
from tests.support.guidelines import GENERAL
from tests.support.moderators import eventually, noise, snapshot_of


def text_of(image):
    return base64.b64encode(image).decode()


IMAGE = text_of(noise())


def problem(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


async def test_json_and_uploads_get_the_same_verdict(gateway):
    upload = {"image": ("фото 1.txt", noise(), "text/plain")}
    requests = [
        {"json": {"image": IMAGE, "prompt": "a sailor", "communities": None, "explain": None}},
        {"json": {"image": f"data:image/jpeg;name=a.jpg;base64,{IMAGE}", "prompt": "a sailor"}},
        {"content": f'{{"image": "{IMAGE}", "prompt": "a sailor"}}'},
        {"files": upload, "data": {"prompt": "a sailor", "store": "false", "source_image": ""}},
        {"files": {"image": (None, IMAGE), "prompt": ("prompt.txt", b"a sailor")}},
    ]
    verdicts = [(await gateway.http.post("/v1/moderate", **request)).json() for request in requests]
    assert len({verdict.pop("id") for verdict in verdicts}) == len(requests)
    assert all(verdict == verdicts[0] for verdict in verdicts)
    assert (verdicts[0]["decision"], verdicts[0]["queued"]) == ("review", False)
    assert verdicts[0]["image"] | {"sha256": ""} == {
        "sha256": "",
        "width": 48,
        "height": 32,
        "frames": 1,
        "frames_checked": 1,
    }


@pytest.mark.parametrize("given", [["general", "sailors"], "general, sailors", '["sailors"]'])
async def test_a_form_names_communities_in_any_usual_way(gateway, given):
    fields = {"prompt": "a lake", "communities": given}
    response = await gateway.http.post("/v1/moderate", files={"image": noise()}, data=fields)
    assert response.json()["decision"] == "review"


@pytest.mark.parametrize(
    ("request_", "status", "code", "cause"),
    [
        ({"json": {}}, 400, "invalid_request", "image"),
        ({"json": []}, 400, "invalid_request", "JSON object"),
        ({"json": {"image": 5}}, 400, "invalid_request", "image"),
        ({"json": {"image": IMAGE, "promt": "secret"}}, 400, "invalid_request", "promt: Unknown field"),
        ({"json": {"image": IMAGE, "store": "secret"}}, 400, "invalid_request", "store"),
        ({"json": {"image": IMAGE, "communities": ["x"]}}, 400, "unknown_community", "'x'"),
        ({"json": {"image": ""}}, 400, "invalid_image", "empty"),
        ({"json": {"image": text_of(noise()[:900])}}, 400, "invalid_image", ""),
        ({"json": {"image": IMAGE, "source_image": "?secret"}}, 400, "invalid_image", "source_image"),
        ({"json": {"image": text_of(b"<svg>secret</svg>")}}, 415, "unsupported_image", "HEIC"),
        ({"json": {"image": IMAGE, "prompt": "secret" * 11_000}}, 413, "too_large", "64,000"),
        ({"json": {"image": "https://localhost:1/secret.png"}}, 400, "invalid_request", "--image-host"),
        ({"content": b'{"prompt": "secret'}, 400, "invalid_request", "not valid JSON"),
        ({"content": noise()}, 400, "invalid_request", "multipart"),
        ({"files": [("image", noise()), ("image", noise())]}, 400, "invalid_request", "more than once"),
        ({"json": {"image": IMAGE, "communities": ["general"] * 1001}}, 413, "too_large", "1,000"),
        ({"files": {"image": noise(), "communities": (None, "a," * 99_999)}}, 413, "too_large", "1,000"),
        ({"content": b"[" * 100_000}, 413, "too_large", "JSON values"),
        ({"content": b"[" * 5000}, 400, "invalid_request", "not valid JSON"),
        (
            {"files": {"image": noise(), "prompt": (None, "水手".encode("gbk"))}},
            400,
            "invalid_request",
            "UTF-8",
        ),
        (
            {"files": {"image": noise(), "prompt": "sailor".encode("utf-16-le")}},
            400,
            "invalid_request",
            "UTF-8",
        ),
        ({"files": {"image": noise(), "source_image": ("a.png", b"")}}, 400, "invalid_image", "source_image"),
        ({"files": {"picture": noise()}}, 400, "invalid_request", "picture: Unknown field"),
        (
            {"content": b"x", "headers": {"content-type": "multipart/form-data"}},
            400,
            "invalid_request",
            "boundary",
        ),
    ],
)
async def test_bad_input_is_refused_with_its_cause_and_without_its_content(
    gateway, request_, status, code, cause
):
    response = await gateway.http.post("/v1/moderate", **request_)
    assert problem(response) == (status, code)
    assert cause in response.json()["detail"]
    assert "secret" not in response.text
    assert not gateway.engine.looks


async def test_a_form_that_ends_early_is_not_judged_without_its_last_field(gateway):
    whole = gateway.http.build_request("POST", "/", files={"image": noise(), "prompt": (None, "a sailor")})
    cut = whole.read().rpartition(b"lor\r\n")[0]
    headers = {"content-type": whole.headers["content-type"]}
    assert problem(await gateway.http.post("/v1/moderate", content=cut, headers=headers)) == (
        400,
        "invalid_request",
    )


@pytest.mark.parametrize(("extra", "status"), [(0, 200), (1, 413)])
async def test_the_image_limit_counts_the_files_own_bytes(gateway, extra, status):
    image = noise().ljust(limits.IMAGE_BYTES + extra, b"\0")
    for request in ({"files": {"image": image}}, {"json": {"image": base64.encodebytes(image).decode()}}):
        assert (await gateway.http.post("/v1/moderate", **request)).status_code == status


async def test_a_body_declared_too_large_is_refused_unread(gateway):
    reader, writer = await asyncio.open_connection("127.0.0.1", gateway.http.base_url.port)
    writer.write(b"POST /v1/moderate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_a_batch_keeps_its_order_and_a_bad_item_fails_no_other(gateway):
    items = [{"image": text_of(noise(n)), "prompt": "a sailor" if n % 2 else "a lake"} for n in range(64)]
    items[10:13] = [{"image": ""}, "text", {"image": IMAGE, "extra": 1}]
    results = (await gateway.http.post("/v1/moderate/batch", json={"items": items})).json()["results"]
    expected = ["allow", "review"] * 32
    expected[10:13] = ["invalid_image", "invalid_request", "invalid_request"]
    assert [result.get("decision") or result["error"]["code"] for result in results] == expected
    assert max(map(len, gateway.engine.batches)) > 1
    assert problem(await gateway.http.post("/v1/moderate/batch", json={"items": [{}] * 65})) == (
        413,
        "too_large",
    )
    assert (await gateway.http.post("/v1/moderate/batch", json={"items": []})).json() == {"results": []}


@pytest.mark.parametrize(
    "prompt", ["a sailor \ud83d", "a sailor" + ',[{"\\' * 12_000, "a sailor\0"], ids=range(3)
)
async def test_any_text_is_a_prompt(gateway, prompt):
    body = json.dumps({"items": [{"image": IMAGE, "prompt": prompt}, {prompt[:10]: 1}]}).encode("utf-8-sig")
    good, bad = (await gateway.http.post("/v1/moderate/batch", content=body)).json()["results"]
    assert (good["decision"], bad["error"]["code"]) == ("review", "invalid_request")


async def test_a_full_queue_answers_429_and_a_caller_who_leaves_frees_a_place(start_gateway):
    gateway = await start_gateway(max_queue=1)
    gateway.engine.running.clear()

    def post(seed, **options):
        return gateway.http.post(
            "/v1/moderate", json={"image": text_of(noise(seed)), "prompt": "a"}, **options
        )

    async def depth_is(depth):
        return f"kithguard_queue_depth {depth}.0" in (await gateway.http.get("/metrics")).text

    running = asyncio.create_task(post(1))
    await eventually(lambda: gateway.engine.looks)
    waiting = asyncio.create_task(post(2))
    await eventually(lambda: depth_is(2))
    refused = await post(3)
    assert (problem(refused), int(refused.headers["retry-after"]) > 0) == ((429, "overloaded"), True)
    waiting.cancel()
    await eventually(lambda: depth_is(1))
    gateway.engine.running.set()
    assert (await running).status_code == 200
    assert len(gateway.engine.looks) == 1


async def test_it_is_ready_only_while_a_verdict_can_be_given(gateway):
    assert (await gateway.http.get("/readyz")).status_code == 200
    gateway.engine.down = True
    assert problem(await gateway.http.get("/readyz")) == (503, "unavailable")
    response = await gateway.http.post("/v1/moderate", json={"image": IMAGE, "prompt": "a sailor"})
    assert problem(response) == (503, "unavailable")
    assert "sailors" in response.json()["detail"]
    assert (await gateway.http.get("/healthz")).status_code == 200


async def test_unknown_paths_and_methods_are_problems_too(gateway):
    assert problem(await gateway.http.get("/v1/moderations/mod_1")) == (404, "not_found")
    assert problem(await gateway.http.get("/v1/moderate")) == (405, "invalid_request")
    described = (await gateway.http.get("/openapi.json")).json()["paths"]["/v1/moderate"]["post"]
    assert described["requestBody"]["content"].keys() == {"application/json", "multipart/form-data"}


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://evil.example"},
        {"origin": "http://localhost:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"host": "rebound.example"},
        {"host": "127.0.0.1.rebound.example"},
        {"x-forwarded-for": "127.0.0.1"},
        {"forwarded": "for=127.0.0.1"},
        {"x-real-ip": "127.0.0.1"},
        {"authorization": "Bearer wrong"},
        {"authorization": "Bearer expired"},
        {"authorization": "Basic good"},
    ],
)
async def test_a_web_page_a_proxy_or_a_bad_token_cannot_use_the_open_loopback_server(gateway, headers):
    for path, body in (("/v1/moderate", {"image": IMAGE}), ("/v1/moderate/batch", {"items": []})):
        assert problem(await gateway.http.post(path, json=body, headers=headers)) == (401, "unauthenticated")
        with_token = httpx.Headers({**headers, "authorization": "bearer good"})
        assert (await gateway.http.post(path, json=body, headers=with_token)).status_code == 200


async def test_any_other_server_always_needs_a_token(start_gateway):
    gateway = await start_gateway(open_to_loopback=False)
    assert problem(await gateway.http.post("/v1/moderate", json={"image": IMAGE})) == (401, "unauthenticated")


async def test_a_token_that_is_still_on_its_way_from_the_registry_is_let_in(gateway):
    news = snapshot_of(GENERAL, revision=2, callers={hash_token("new"): Caller("3", "new-product", "client")})
    catalog, snapshot = gateway.moderator.catalog, gateway.moderator.catalog.snapshot
    asked = asyncio.Event()
    catalog.snapshot = lambda: asked.set() or snapshot()
    headers = {"authorization": "Bearer new"}
    reply = asyncio.create_task(gateway.http.post("/v1/moderate", json={"image": IMAGE}, headers=headers))
    await asked.wait()
    await catalog.update(news)
    assert (await reply).status_code == 200

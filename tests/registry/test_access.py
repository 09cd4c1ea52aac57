"""Every route of `kithguard serve`, and every gRPC method, with every kind of caller.

A new route or method fails here until it is given a row that says who may call it.
"""

import base64
import itertools
import sqlite3
from contextlib import closing
from importlib import import_module
from pkgutil import iter_modules

import grpc
import httpx
import pytest
import yaml

from kithguard import v1
from kithguard.cli.processes import mount_all
from kithguard.core.settings import ListenSettings, PeerSettings, ReviewSettings, StoreSettings
from kithguard.detector.batching import BatchingDetector
from kithguard.detector.service import DetectorService
from kithguard.registry.api.guard import Routes
from kithguard.registry.rpc import add_watch_service
from kithguard.review.local import LocalDesk
from kithguard.review.rpc import ReviewService
from kithguard.transport import rpc
from kithguard.transport.server import Server
from tests.registry.harness import ADMIN, HOME, Site, expect, guideline, png
from tests.support.labelled_sets import case, zipped
from tests.support.moderators import ScriptedEngine, moderator_on

# The community under test has a maintainer, so an admin does not act for it.
OWN = {"maintainer"}
STEWARDS = OWN | {"admin"}
MEMBERS = OWN | {"reviewer"}
INSIDERS = STEWARDS | {"reviewer"}
ANY_TOKEN = INSIDERS | {"client", "other maintainer", "other reviewer"}
LAPSED = {"expired", "suspended"}
NO_TOKEN = {"none", "unknown", "revoked"} | LAPSED
ANYONE = ANY_TOKEN | NO_TOKEN

C = "/v1/communities/{community}"
V = C + "/versions/{version}"
Q = C + "/queue/{moderation}"
ROUTES = {
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "GET /metrics": ANYONE,
    "GET /openapi.json": ANYONE,
    "POST /v1/moderate": ANY_TOKEN,
    "POST /v1/moderate/batch": ANY_TOKEN,
    "POST /openai/v1/moderations": ANY_TOKEN,
    "GET /v1/guideline.schema.json": ANY_TOKEN,
    "GET /v1/communities": ANY_TOKEN,
    f"GET {C}": ANY_TOKEN,
    f"GET {C}/status": INSIDERS,
    f"GET {C}/audit": INSIDERS,
    f"GET {C}/versions": INSIDERS,
    f"GET {V}": INSIDERS,
    f"GET {V}/diff": INSIDERS,
    f"GET {V}/detectors": INSIDERS,
    f"POST {V}/preview": STEWARDS,
    f"GET {C}/examples": STEWARDS,
    f"GET {C}/export": STEWARDS,
    f"POST {C}/versions": OWN,
    f"POST {V}/approve": OWN,
    f"POST {V}/publish": OWN,
    f"POST {C}/rollback": OWN,
    f"GET {C}/jobs": INSIDERS,
    f"GET {C}/jobs/{{job}}": INSIDERS,
    f"POST {C}/jobs": OWN,
    f"POST {C}/jobs/upload": OWN,
    f"POST {C}/jobs/{{job}}/cancel": STEWARDS,
    f"POST {C}/adapters": OWN,
    f"POST {C}/retire": OWN,
    f"POST {C}/restore": OWN,
    f"POST {C}/examples": OWN,
    f"DELETE {C}/examples/{{example}}": OWN,
    f"POST {C}/contest": OWN | LAPSED,
    f"POST {C}/recover": {"admin"},
    "POST /v1/imports": {"admin"},
    "GET /v1/moderations/{moderation}": ANY_TOKEN,
    "DELETE /v1/moderations/{moderation}": ANY_TOKEN,
    f"GET {C}/queue": MEMBERS,
    f"GET {Q}": MEMBERS,
    f"GET {Q}/image": MEMBERS,
    f"PUT {Q}/rating": MEMBERS,
    f"POST {Q}/skip": MEMBERS,
    f"POST {Q}/ask-sighted": MEMBERS,
    f"POST {Q}/keep": OWN,
    f"POST {C}/ratings/keep": OWN,
    f"GET {C}/ratings": STEWARDS,
    f"GET {C}/ratings.csv": STEWARDS,
    f"GET {C}/ratings.zip": OWN,
    f"GET {C}/rater": MEMBERS,
    f"PUT {C}/rater": MEMBERS,
    "GET /v1/tokens/{token_id}/webhook": {"admin"},
    "PUT /v1/tokens/{token_id}/webhook": {"admin"},
    "DELETE /v1/tokens/{token_id}/webhook": {"admin"},
    "GET /v1/audit": {"admin"},
    "GET /v1/tokens": STEWARDS | {"other maintainer"},
    "POST /v1/tokens": OWN,
    "POST /v1/tokens/rotate": OWN | {"other maintainer"},
    "DELETE /v1/tokens/{token_id}": STEWARDS,
    "POST /v1/tokens/{token_id}/confirm": OWN,
    "POST /v1/tokens/{token_id}/suspend": {"admin"},
    "POST /v1/tokens/{token_id}/resume": {"admin"},
}
METHODS = {
    "/kithguard.v1.Review/Add": {"service"},
    "/kithguard.v1.Review/Show": {"service"},
    "/kithguard.v1.Review/Erase": {"service"},
    "/kithguard.v1.Moderation/Moderate": ANY_TOKEN,
    "/kithguard.v1.Moderation/ModerateStream": ANY_TOKEN,
    "/kithguard.v1.Detector/Describe": {"service"},
    "/kithguard.v1.Detector/Ask": {"service"},
    "/kithguard.v1.Detector/Embed": {"service"},
    "/kithguard.v1.Detector/Generate": {"service"},
    "/kithguard.v1.Registry/GetAdapter": {"service"},
    "/kithguard.v1.Registry/Watch": {"service"},
}
IMAGE = base64.b64encode(png("blue")).decode()
BODIES = {
    f"PUT {Q}/rating": {"json": {"decision": "allow"}},
    f"PUT {C}/rater": {"json": {"groups": []}},
    "PUT /v1/tokens/{token_id}/webhook": {"json": {"url": "http://127.0.0.1/"}},
    "POST /v1/moderate": {"json": {"image": IMAGE}},
    "POST /openai/v1/moderations": {"json": {"input": [{"type": "image_url", "image_url": {"url": IMAGE}}]}},
    "POST /v1/moderate/batch": {"json": {"items": [{"image": IMAGE}]}},
    f"POST {C}/versions": {"content": yaml.safe_dump(guideline())},
    f"POST {C}/jobs/upload": {"content": zipped(case(0))},
    f"POST {C}/rollback": {"json": {"version": 1}},
    f"POST {C}/examples": {"json": {"image": IMAGE, "labels": {}}},
    "POST /v1/tokens": {"json": {"name": "newcomer", "role": "maintainer", "community": "deaf"}},
}


@pytest.fixture
def site(tmp_path):
    with Site(StoreSettings(tmp_path, admin_token=ADMIN)) as site:
        yield site


@pytest.fixture
def cast(site):
    """Each kind of caller's token, and the values of the paths' parameters."""
    (maintainer,) = site.with_maintainers(1)
    maintainer.release(title="Two")
    other = site.admin.invite("first-maintainer", community="dwarfism")
    people = {
        "admin": site.admin,
        "client": site.admin.invite("a-product", "client"),
        "maintainer": maintainer,
        "reviewer": maintainer.invite("a-reviewer", "reviewer"),
        "other maintainer": other,
        "other reviewer": other.invite("a-reviewer", "reviewer", "dwarfism"),
        "expired": maintainer.invite("first-maintainer", expires_in=1e-3),
        "suspended": maintainer.invite("first-maintainer"),
        "revoked": maintainer.invite("first-maintainer"),
    }
    expect(200, maintainer.revoke(people["revoked"]))
    expect(200, site.admin.revoke(people["suspended"]))
    parameters = {
        "community": "deaf",
        "moderation": "mod_unknown",
        "version": maintainer.draft(title="Three"),
        "example": expect(201, maintainer.add_example(png(), {"misplaced-aid": True}))["id"],
        "job": expect(202, maintainer.post(f"{HOME}/jobs"))["id"],
        "token_id": people["reviewer"].id,
    }
    return {who: person.token for who, person in people.items()} | {
        "none": None,
        "unknown": "kg_x",
    }, parameters


@pytest.fixture
async def moderator(site, cast):
    async with moderator_on(ScriptedEngine(), site.registry.snapshot()) as moderator:
        yield moderator


@pytest.fixture(params=[False, True], ids=["public", "loopback"])
def on_loopback(request):
    return request.param


@pytest.fixture
async def server(site, moderator, on_loopback):
    server = Server(ListenSettings(port=0, grpc_port=0))
    mount_all(server, site.registry, moderator, open_to_loopback=on_loopback)
    DetectorService(BatchingDetector(ScriptedEngine(), 1), "service").add_to(server.grpc)
    add_watch_service(server.grpc, site.registry, "service")
    ReviewService(LocalDesk(site.registry, ReviewSettings()), "service").add_to(server.grpc)
    await server.grpc.start()
    yield server
    await server.grpc.stop(0)


def served_routes(routes):
    for route in routes:
        if included := getattr(route, "original_router", None):
            yield from served_routes(included.routes)
        elif route.name != "anything_else":  # which only words a 404 in OpenAI's shape
            yield from (f"{method} {route.path}" for method in route.methods - {"HEAD"})


def rewinder(site):
    """Returns a function that puts the store back as it is now, so that every call meets the same state."""
    saved, revisions = sqlite3.connect(":memory:"), itertools.count(1000, 10)
    folder = site.settings.data_dir
    images = {path: path.read_bytes() for path in folder.rglob("ex_*")}
    with closing(sqlite3.connect(folder / "kithguard.db")) as live:
        live.backup(saved)

    def rewind():
        with saved:
            saved.execute("UPDATE state SET revision = ?", [next(revisions)])
        with closing(sqlite3.connect(folder / "kithguard.db")) as live:
            saved.backup(live)
        for path, image in images.items():
            path.write_bytes(image)

    return rewind


async def test_every_route_admits_only_its_roles(site, cast, moderator, server, on_loopback):
    # The console's pages have a table of their own, in tests/console.
    assert {route for route in served_routes(server.app.routes) if " /console" not in route} == set(ROUTES)
    tokens, parameters = cast
    assert set(tokens) == ANYONE
    rewind, wrong = rewinder(site), []
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(server.app), base_url="http://127.0.0.1"
    ) as http:
        for (route, admitted), (who, token) in itertools.product(ROUTES.items(), tokens.items()):
            method, path = route.split()
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            reply = await http.request(
                method, path.format(**parameters), headers=headers, **BODIES.get(route, {})
            )
            if who in admitted or (on_loopback and who == "none" and "/v1/moderat" in path):
                # Nothing to restore, contest or confirm, and no zip file to import.
                expected = [409] if path.endswith(("restore", "contest", "confirm")) else [200, 201, 202, 204]
                expected = [400] if path == "/v1/imports" else expected
                # tests/review covers who sees a real moderation. A reviewer's token can have no webhook.
                expected = [404, 409] if "{moderation}" in path or path.endswith("webhook") else expected
                expected = [400] if path.endswith("adapters") else expected
            else:
                expected = [401 if who in NO_TOKEN else 403]
            if reply.status_code not in expected:
                wrong.append(f"{route} as {who}: {reply.status_code}")
            if method != "GET" and reply.is_success:
                rewind()
                await moderator.catalog.update(site.registry.snapshot())
    assert wrong == []


async def test_every_grpc_method_admits_only_its_roles(cast, server, on_loopback):
    files = [
        import_module(f"{v1.__name__}.{m.name}") for m in iter_modules(v1.__path__) if m.name.endswith("pb2")
    ]
    services = [service for file in files for service in file.DESCRIPTOR.services_by_name.values()]
    assert {f"/{each.full_name}/{method.name}" for each in services for method in each.methods} == set(
        METHODS
    )
    async with rpc.open_channel(server.grpc_address, PeerSettings()) as channel:
        for method, admitted in METHODS.items():
            passed = set()
            for who, token in (cast[0] | {"service": "service"}).items():
                # On the wire, every kind of method is a stream both ways.
                call = channel.stream_stream(method)(
                    iter([b""]), metadata=rpc.credentials(token) if token else ()
                )
                try:
                    await call.read()
                    passed.add(who)
                except grpc.aio.AioRpcError as error:
                    if error.code() != grpc.StatusCode.UNAUTHENTICATED:
                        passed.add(who)
                call.cancel()
            assert passed == admitted | ({"none"} if on_loopback and "Moderation" in method else set()), (
                method
            )


def test_a_route_cannot_be_declared_without_roles():
    with pytest.raises(TypeError, match="roles"):
        Routes("new").declare("GET", "/v1/new")


def test_a_stranger_is_refused_before_the_request_is_read(site):
    expect(401, site.http.post("/v1/communities/Not-An-Id/versions/x/publish", content=b"{not json"))
    expect(401, site.http.post("/v1/tokens", content=b"x" * 100_000))


def test_a_maintainer_neither_founds_nor_feeds_another_community(site):
    (only,) = site.with_maintainers(1)
    expect(403, only.send(guideline("brand-new")))
    expect(400, only.post(f"{HOME}/versions", json=guideline("dwarfism")), "id is dwarfism")
    assert site.admin.get("/v1/communities/dwarfism/versions/2").status_code == 404

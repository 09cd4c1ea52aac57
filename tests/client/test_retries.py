"""Faults that a real server does not give on demand."""

import json
import time
from email.utils import formatdate

import httpx
import pytest

from kithguard_client import (
    AsyncClient,
    Client,
    InvalidRequest,
    Item,
    KithguardError,
    Overloaded,
    Unavailable,
)
from tests.support.colour_server import GREY, ColourServer, painted

ALLOW = {"id": "mod_1", "decision": "allow"}
BUSY = {"status": 429, "code": "overloaded", "detail": "Busy."}


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("kithguard_client.client.time.sleep", waits.append)
    return waits


def answering(*answers, **options):
    """A client whose server gives these in turn, and the last one from then on."""
    requests = []

    def answer(request):
        requests.append(request)
        if isinstance(given := answers[min(len(requests), len(answers)) - 1], Exception):
            raise given
        return given if isinstance(given, httpx.Response) else httpx.Response(200, json=given)

    client = Client(
        "http://user:secret@server.test", http=httpx.Client(transport=httpx.MockTransport(answer)), **options
    )
    client.requests = requests
    return client


def busy(retry_after):
    return httpx.Response(429, json=BUSY, headers={"retry-after": retry_after})


async def test_both_clients_wait_out_a_real_rate_limit(tmp_path):
    with ColourServer(tmp_path, rate_limit="1/second") as server:
        with Client(server.url, patience=0) as hasty, pytest.raises(Overloaded) as raised:
            for _ in range(100):
                hasty.moderate(painted(GREY))
        assert (raised.value.code, raised.value.retry_after) == ("rate_limited", 1)
        with Client(server.url) as client:
            assert all(client.moderate_batch([Item(painted(GREY))] * 2))
        async with AsyncClient(server.url) as client:
            assert await client.moderate(painted(GREY))


@pytest.mark.parametrize(("header", "least", "most"), [("7", 7, 8), (30, 20, 31), ("soon", 0.25, 0.32)])
def test_it_returns_no_sooner_than_it_was_asked_to(waits, header, least, most):
    header = header if isinstance(header, str) else formatdate(time.time() + header, usegmt=True)
    client = answering(busy(header), ALLOW)
    assert client.moderate(b"image").allowed
    assert least <= waits[0] <= most
    assert all(b"\r\n\r\nimage\r\n" in request.content for request in client.requests)


@pytest.mark.parametrize("header", ["0", "1", "3600", "inf", "nan", "-5"])
def test_it_waits_no_longer_than_its_patience(waits, header):
    with pytest.raises(Overloaded):
        answering(busy(header), patience=10).moderate(b"image")
    assert sum(waits) <= 10 and len(waits) < 10


@pytest.mark.parametrize(
    ("answer", "kind", "tries"),
    [
        (httpx.ConnectError("Connection refused"), Unavailable, 3),
        (httpx.Response(502, text="<html>"), Unavailable, 3),
        (httpx.ReadTimeout(""), Unavailable, 1),
        (httpx.Response(500), Unavailable, 1),
        (httpx.Response(413, text="<html>"), InvalidRequest, 1),
        (httpx.Response(302, headers={"location": "/sign-in"}), Unavailable, 1),
        (httpx.Response(200, text="<html>"), Unavailable, 1),
        (httpx.Response(200, json=[ALLOW]), Unavailable, 1),
        ({"decision": None}, Unavailable, 1),
    ],
)
def test_whatever_is_not_a_verdict_raises(waits, answer, kind, tries):
    client = answering(answer)
    with pytest.raises(kind, match=r"http://server\.test") as raised:
        client.moderate(b"image")
    assert len(client.requests) == tries and "secret" not in str(raised.value)


def test_a_newer_servers_fields_are_kept_and_its_decisions_are_not_allowed():
    harm = {"id": "a", "status": "flagged", "advice": "Again.", "new": 1}
    communities = [{"id": "c", "harms": [harm], "new": 2}, {"id": "d", "shadow": True, "harms": [harm]}]
    verdict = answering({"decision": "hold", "communities": communities, "new": 3}).moderate(b"image")
    assert (verdict.allowed, verdict.raw["new"], list(verdict.flagged)) == (False, 3, ["c/a"])


def test_only_a_batchs_busy_items_are_sent_again(waits):
    client = answering({"results": [ALLOW, {"error": BUSY}, ALLOW]}, {"results": [ALLOW | {"id": "late"}]})
    results = client.moderate_batch([Item(b"image", prompt) for prompt in "abc"])
    assert [each.id for each in results] == ["mod_1", "late", "mod_1"]
    assert [item["prompt"] for item in json.loads(client.requests[1].content)["items"]] == ["b"]


def test_an_item_that_stays_busy_fails_alone(waits):
    client = answering({"results": [ALLOW, {"error": BUSY}]}, {"results": [{"error": BUSY}]}, patience=5)
    first, second = client.moderate_batch([Item(b"image")] * 2)
    assert first.allowed and isinstance(second.error, Overloaded) and 0 < sum(waits) <= 5


def test_results_that_do_not_match_the_items_are_not_believed():
    with pytest.raises(KithguardError):
        answering({"results": [ALLOW]}).moderate_batch([Item(b"image")] * 2)


def test_large_images_are_spread_over_several_batches():
    client = answering({"results": [ALLOW]})
    assert all(client.moderate_batch([Item(bytes(20 * 2**20))] * 2)) and len(client.requests) == 2

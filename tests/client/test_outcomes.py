"""What becomes of an image that went to review."""

import asyncio
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kithguard.review.delivery import signature
from kithguard_client import AsyncClient, Client, InvalidRequest, InvalidSignature, NotFound, verify_webhook
from tests.support.cluster import bearer
from tests.support.colour_server import ADMIN, BLUE, PROMPT, painted

SECRET = "whsec_c2VjcmV0IGZvciB0ZXN0cw=="
BODY = '{"timestamp":"2027-01-01T12:00:00+00:00","data":{"id":"mod_1","outcome":"block"}}'


@pytest.fixture
def receiver():
    calls = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.put((self.rfile.read(int(self.headers["content-length"])), self.headers))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{http.server_port}", calls
        http.shutdown()


def test_a_product_hears_the_reviewers_outcome_and_can_erase_the_image(server, receiver):
    url, calls = receiver
    made = server.http.post("/v1/tokens", json={"name": "hooked", "role": "client"}, headers=ADMIN).json()
    hook = server.http.put(f"/v1/tokens/{made['id']}/webhook", json={"url": url}, headers=ADMIN)
    with Client(server.url, made["token"]) as client:
        verdict = client.moderate(painted(BLUE), PROMPT)
        pending = client.get_moderation(verdict.id)
        assert verdict.queued and (pending.outcome, pending.prompt, bool(pending)) == (
            "pending",
            PROMPT,
            False,
        )

        for name in ("first-reviewer", "second-reviewer"):
            reviewer = bearer(server.new_token(name, "reviewer", community="dwarfism"))
            rating = {"decision": "allow"}
            server.http.put(
                f"/v1/communities/dwarfism/queue/{verdict.id}/rating", json=rating, headers=reviewer
            ).raise_for_status()
        event = verify_webhook(*calls.get(timeout=60), hook.json()["secret"])
        assert (event.moderation_id, event.allowed) == (verdict.id, True)
        assert abs(event.timestamp.timestamp() - time.time()) < 300
        decided = client.get_moderation(verdict.id)
        assert (decided.decision, decided.outcome, decided.allowed) == ("review", "allow", True)

        client.delete_moderation(verdict.id)
        with pytest.raises(NotFound):
            client.get_moderation(verdict.id)


def test_the_async_client_follows_its_own_moderations_only(server, client):
    async def follow():
        async with AsyncClient(server.url) as other:
            verdict = await other.moderate(painted(BLUE), PROMPT)
            assert (await other.get_moderation(verdict.id)).outcome == "pending"
            with pytest.raises(NotFound):
                client.get_moderation(verdict.id)
            await other.delete_moderation(verdict.id)
            with pytest.raises(NotFound):
                await other.get_moderation(verdict.id)

    asyncio.run(follow())


@pytest.mark.parametrize("id_", ["", "..", "../communities", "a?b#c"])
def test_an_id_cannot_lead_to_another_route(client, id_):
    with pytest.raises((NotFound, InvalidRequest)):
        client.get_moderation(id_)


def signed(age=0, **changes):
    sent = int(time.time()) - age
    marks = f"v1,older {signature(SECRET, 'msg_1', sent, BODY)}"
    headers = {"Id": "msg_1", "Timestamp": str(sent), "Signature": marks} | changes
    return {f"Webhook-{name}": value for name, value in headers.items() if value is not None}


def test_a_signed_message_is_read():
    event = verify_webhook(BODY, signed(), SECRET + "\n")
    assert (event.id, event.moderation_id, event.outcome, event.allowed) == ("msg_1", "mod_1", "block", False)


@pytest.mark.parametrize(
    ("body", "changes"),
    [
        (BODY.replace("block", "allow"), {}),
        (BODY, {"Id": "msg_2"}),
        (BODY, {"Timestamp": "now"}),
        (BODY, {"Signature": "v1,é"}),
        (BODY, {"Signature": ""}),
        (BODY, {"Signature": None}),
        (BODY, {"age": 400}),
        (BODY, {"age": -400}),
    ],
    ids=range(8),
)
def test_a_changed_unsigned_or_stale_message_is_refused(body, changes):
    with pytest.raises(InvalidSignature):
        verify_webhook(body, signed(**changes), SECRET)


@pytest.mark.parametrize("secret", ["", "whsec_", "not a secret"])
def test_a_missing_secret_verifies_nothing(secret):
    with pytest.raises(ValueError, match="whsec_"):
        verify_webhook(BODY, signed(), secret)

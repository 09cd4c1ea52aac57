import json
import time

import httpx
import pytest

from kithguard.core.settings import ReviewSettings
from kithguard.core.tasks import in_background
from kithguard.review import delivery
from kithguard.review.upkeep import upkeep
from tests.registry.harness import expect
from tests.support.moderators import eventually
from tests.support.queues import Receiver


def path(holder):
    return f"/v1/tokens/{holder.id}/webhook"


def subscribe(office, url, holder=None):
    return expect(200, office.site.admin.call("PUT", path(holder or office.product), json={"url": url}))[
        "secret"
    ]


@pytest.fixture
async def deliver(office):
    async def once(after=0):
        office.site.later += after
        for sender in delivery.senders_due(office.registry):
            await delivery.deliver(office.registry, http, sender)
        return expect(200, office.site.admin.get(path(office.product)))

    async with httpx.AsyncClient(verify=False, trust_env=False) as http:
        yield once


def test_the_signature_is_that_of_the_specifications_test_vector():
    signed = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330
    assert (
        delivery.signature(*signed, '{"test": 2432232314}')
        == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
    )


async def test_each_new_outcome_is_sent_once_signed_and_without_the_prompt(
    office, database, receiver, deliver
):
    secret = subscribe(office, receiver.url)
    id_, lapsing, _ = office.queue(prompt="private"), office.queue(), office.queue(sender="loopback")
    for rater, decision in [(office.first, "allow"), (office.second, "allow"), (office.maintainer, "block")]:
        rater.rate(id_, decision)
        await deliver()
    office.pass_days(31)
    assert (await deliver())["undelivered"] == 0
    assert receiver.heard(secret) == [(id_, "allow"), (id_, "block"), (lapsing, "expired")]
    _, headers, body, _ = receiver.calls[0]
    assert json.loads(body).keys() == {"type", "timestamp", "data"}
    assert json.loads(body)["data"] == {"id": id_, "outcome": "allow"}
    assert abs(int(headers["webhook-timestamp"]) - time.time()) < 300


async def test_a_failure_or_a_redirect_is_retried_and_only_the_latest_outcome_arrives(
    office, receiver, deliver
):
    secret, id_ = subscribe(office, receiver.url), office.queue()
    office.first.rate(id_, "allow")
    for receiver.status in (500, 307):
        assert str(receiver.status) in (await deliver(after=2))["last_failure"]
    await deliver(after=-2)
    assert [called for called, *_ in receiver.calls] == ["/hook", "/hook"]
    assert len({headers["webhook-id"] for _, headers, *_ in receiver.calls}) == 1
    office.second.rate(id_, "block")
    receiver.status = 200
    state = await deliver(after=10)
    assert (receiver.heard(secret), state["undelivered"], state["last_failure"]) == (
        [(id_, "block")],
        0,
        None,
    )


async def test_it_gives_up_after_days_and_tells_a_stopped_token_nothing(office, receiver, deliver):
    subscribe(office, receiver.url)
    receiver.status = 503
    office.first.rate(office.queue(), "allow")
    expect(200, office.site.admin.post(f"/v1/tokens/{office.product.id}/suspend"))
    await deliver()
    assert receiver.calls == []
    expect(200, office.site.admin.post(f"/v1/tokens/{office.product.id}/resume"))
    left = [(await deliver(after=wait))["undelivered"] for wait in (0, *delivery.RETRY_SECONDS)]
    assert left[-2:] == [1, 0]
    assert len(receiver.calls) == len(left)


async def test_a_receiver_that_hangs_delays_no_other(office, receiver):
    slow_product = office.site.admin.invite("slow-product", "client")
    with Receiver() as slow:
        slow.awake.clear()
        subscribe(office, slow.url, slow_product)
        secret = subscribe(office, receiver.url)
        office.first.rate(office.queue(sender=slow_product.id), "allow")
        async with in_background(upkeep(office.registry, ReviewSettings())):
            await eventually(lambda: slow.calls)
            office.first.rate(office.queue(), "allow")
            await eventually(lambda: receiver.heard(secret))
            assert expect(200, office.site.admin.get(path(slow_product)))["last_failure"] is None
        assert len(slow.calls) == 1


def test_only_an_admin_sets_an_address_and_its_secret_is_shown_once(office, receiver):
    admin, own = office.site.admin, path(office.product)
    expect(403, office.product.call("PUT", own, json={"url": receiver.url}))
    expect(409, admin.call("PUT", path(office.first), json={"url": receiver.url}), "client")
    for url in ("hook", "ftp://127.0.0.1/", receiver.url.replace("//", "//name:password@")):
        expect(400, admin.call("PUT", own, json={"url": url}), "url")
    secret = subscribe(office, f"{receiver.url}?key=private")
    assert secret not in admin.get(own).text
    audit = admin.get("/v1/audit").text
    assert "webhook-set" in audit and secret not in audit and "private" not in audit
    office.first.rate(office.queue(), "allow")
    expect(204, admin.call("DELETE", own))
    expect(404, admin.get(own))
    assert delivery.senders_due(office.registry) == []

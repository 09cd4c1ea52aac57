import itertools
import re

import pytest

from tests.cluster.load import (
    fresh_case,
    judges_rightly,
    moderate,
    new_token,
)
from tests.support.cluster import bearer
from tests.support.processes import wait_for


def looks(cluster):
    return sum(each.metric("kithguard_requests_total", route="Detector/Ask") for each in cluster.detectors)


def contents(redis):
    client = redis.client
    return {
        key: client.hgetall(key) if client.type(key) == b"hash" else client.get(key)
        for key in client.scan_iter()
    }


def stored_case(cluster, decision=None):
    """An image that the first gateway has judged, and whose answer alone is in Redis. Gives its key too."""

    def attempt():
        cluster.redis.client.flushall()
        case = fresh_case(decision)
        assert judges_rightly(cluster.gateways[0], case)
        return next(((case, key) for key in cluster.redis.client.scan_iter()), None)

    # A gateway leaves Redis alone for a while after a failure, or after a slow reply on a busy machine.
    return wait_for(attempt)


def test_a_second_gateway_reuses_the_first_ones_answers(cluster):
    def reused():
        case, _ = stored_case(cluster, "review")
        before = looks(cluster)
        assert judges_rightly(cluster.gateways[1], case)
        return looks(cluster) == before

    wait_for(reused)
    assert cluster.gateways[1].metric("kithguard_cache_lookups_total", tier="redis", result="hit")


def test_redis_holds_only_hashes_and_numbers_that_expire(cluster):
    case, key = stored_case(cluster)
    ((field, value),) = contents(cluster.redis).pop(key).items()
    assert re.fullmatch(rb"kithguard:answers:[0-9a-f]{32}:[0-9a-f]{64}", key)
    assert re.fullmatch(rb"[0-9a-f]{32}", field)
    assert (float(value) > 0) == (case.decision == "review")
    assert cluster.redis.client.dbsize() == 1
    assert cluster.redis.client.ttl(key) > 0


def test_store_false_leaves_no_answers_anywhere(cluster):
    stored_case(cluster)
    held, before, case = contents(cluster.redis), looks(cluster), fresh_case()
    for _ in range(2):
        assert judges_rightly(cluster.gateways[0], case, store="false")
    assert contents(cluster.redis) == held
    assert looks(cluster) == before + 2


@pytest.mark.parametrize("damage", [b"nan", b"-inf", b"", b"\xff"])
def test_a_damaged_answer_in_redis_is_a_miss(cluster, damage):
    case, key = stored_case(cluster, "review")
    cluster.redis.client.hset(key, cluster.redis.client.hkeys(key)[0], damage)
    assert judges_rightly(cluster.gateways[1], case)


def test_a_rate_limit_is_shared_by_gateways_and_kept_by_each_without_redis(cluster, another):
    # A window starts with a token's first image, so none ends during the test.
    gateways = [another(cluster.gateways[0], rate_limit="4/hour") for _ in range(2)]
    for gateway in gateways:
        gateway.wait_ready()
    names = (f"limited-{number}" for number in itertools.count())

    def send(count, token, to=gateways):
        return [moderate(to[turn % len(to)], fresh_case(), bearer(token)) for turn in range(count)]

    def fresh_token():
        return new_token(cluster.registries[0], gateways, next(names))["token"]

    def shared_run():
        """None if a slow reply made a gateway count by itself."""
        wait_for(lambda: all(send(1, fresh_token(), [each]) and _has_redis(each) for each in gateways))
        losses = [each.log().count("Lost Redis") for each in gateways]
        replies = send(6, fresh_token())
        return replies if losses == [each.log().count("Lost Redis") for each in gateways] else None

    replies = wait_for(shared_run)
    assert [reply.status_code for reply in replies] == [200] * 4 + [429] * 2
    assert replies[-1].json()["code"] == "rate_limited"
    assert 3000 < int(replies[-1].headers["Retry-After"]) <= 3600

    other = fresh_token()
    assert send(1, other)[0].status_code == 200
    assert other not in str(contents(cluster.redis))

    cluster.redis.kill()
    assert [reply.status_code for reply in send(5, fresh_token(), gateways[:1])] == [200] * 4 + [429]


def _has_redis(gateway):
    return gateway.metric("kithguard_dependency_up", dependency="redis")

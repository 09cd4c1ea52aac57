import pytest

from kithguard.core.errors import Forbidden, NotFound
from tests.registry.harness import expect
from tests.review.harness import BLIND, DWARFISM, SEXUAL, Member


def assert_hidden(office, member, id_):
    assert all(id_ not in member.sees(shelf) for shelf in ("waiting", "sighted", "rated", "disputed", "mine"))
    tries = [member.open(id_), member.open(id_, "/image"), member.send_rating(id_, "allow")]
    for reply in [*tries, member.do(id_, "skip"), member.do(id_, "ask-sighted")]:
        assert expect(404, reply) == expect(404, member.open("mod_%00"))
    with pytest.raises(NotFound):
        office.moderation(id_, member)


def test_only_those_who_flagged_it_see_it_and_each_sees_only_its_own_flags(office, database):
    alone, both = office.queue(), office.queue(DWARFISM | BLIND)
    assert (office.first.sees(), office.blind.sees()) == ([alone, both], [both])
    assert_hidden(office, office.blind, alone)
    assert_hidden(office, office.general, both)
    expect(403, office.blind.get(f"{office.first.home}/queue/{both}"))
    seen = office.moderation(both, office.blind).model_dump_json()
    for text in (seen, office.blind.open(both).text):
        assert "eye-covering" in text
        assert "dwarfism" not in text.lower()
    assert len(office.moderation(both).communities) == 3


def test_a_sender_sees_only_its_own_and_a_community_cannot_erase(office):
    id_, other = office.queue(), office.site.admin.invite("another-product", "client")
    assert office.moderation(id_, office.site.admin) == office.moderation(id_)
    for attempt in (office.moderation, office.erase):
        with pytest.raises(NotFound):
            attempt(id_, other)
    with pytest.raises(NotFound):
        office.erase(id_, office.blind)
    with pytest.raises(Forbidden):
        office.erase(id_, office.maintainer)
    office.erase(id_, office.site.admin)


def test_an_admin_reviews_only_for_a_community_without_maintainers(office):
    id_ = office.queue(DWARFISM | BLIND)
    expect(403, Member(office.site.admin, "dwarfism").open(id_, "/image"), "has maintainers")
    assert Member(office.site.admin, "blind-low-vision").rate(id_, "block")["outcome"] == "block"


@pytest.mark.parametrize("shadow", [(), ["general"]])
def test_a_sexual_flag_goes_to_general_alone_until_general_clears_it(office, shadow):
    id_ = office.queue(DWARFISM | SEXUAL, shadow=shadow)
    assert office.general.sees() == [id_]
    assert_hidden(office, office.first, id_)
    assert office.first.page()["counts"]["waiting"] == 0
    assert office.general.rate(id_, "allow")["outcome"] == "pending"
    assert office.first.rate(id_, "allow")["outcome"] == "allow"


def test_what_general_blocks_or_calls_sexual_stays_hidden_even_once_expired(office):
    blocked, called = office.queue(DWARFISM | SEXUAL), office.queue(DWARFISM | {"general": {"violence": 0.9}})
    office.general.rate(blocked, "block")
    office.general.rate(called, "allow", why=["sexual"])
    for days in (0, 31):
        office.pass_days(days)
        for id_ in (blocked, called):
            assert office.outcome(id_) == "block"
            assert_hidden(office, office.first, id_)


def test_an_image_with_no_flag_goes_to_general_alone(office):
    frames, sample = office.queue({"dwarfism": {}}, decision="review"), office.queue({"dwarfism": {}})
    listed = [(item["id"], item["cause"], item["verdict"]) for item in office.general.page()["items"]]
    assert listed == [(frames, "unchecked-frames", "review"), (sample, "sample", "allow")]
    assert_hidden(office, office.first, frames)
    assert "16" in office.moderation(frames, office.general).rationale
    assert office.general.rate(sample, "block", primary_harm="violence")["outcome"] == "block"


def test_a_community_in_shadow_rates_what_it_flagged_and_decides_nothing(office):
    id_ = office.queue(DWARFISM | BLIND, shadow=["dwarfism"])
    assert office.first.rate(id_, "block")["outcome"] == "pending"
    assert office.blind.rate(id_, "allow")["outcome"] == "allow"
    alone = office.queue(shadow=["dwarfism"])
    assert office.first.rate(alone, "allow")["outcome"] == "pending"
    assert office.general.sees() == [alone]

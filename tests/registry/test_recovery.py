"""An admin can stop a token at once, and gains a community only by seven days' uncontested notice."""

import pytest

from tests.registry.harness import DAY, HOME, expect, guideline

RECOVER, CONTEST = f"{HOME}/recover", f"{HOME}/contest"


@pytest.fixture(params=["suspended", "revoked by the admin", "expired"])
def lapse(request, site, admin):
    def stop(person):
        if request.param == "expired":
            site.later += 2 * DAY
        elif request.param == "suspended":
            expect(200, admin.post(f"/v1/tokens/{person.id}/suspend"))
        else:
            assert expect(200, admin.revoke(person))["state"] == "suspended"
        expect(401, person.get(HOME))

    return stop


def test_stopping_the_only_maintainer_does_not_give_the_admin_the_community(site, admin, lapse):
    (only,) = site.with_maintainers(1, expires_in=DAY)
    lapse(only)
    expect(403, admin.send(guideline()))
    expect(403, admin.ask_for_token("friend-of-the-admin"))


def test_stopping_one_of_two_maintainers_does_not_let_the_other_act_alone(site, lapse):
    (first,) = site.with_maintainers(1)
    second = first.invite("second-maintainer", expires_in=DAY)
    lapse(second)
    expect(409, first.publish(first.draft(title="Alone")))
    expect(409, first.ask_for_token("third-maintainer"))
    expect(409, first.revoke(second))


def test_a_stopped_maintainer_hears_of_a_notice_and_can_contest_it(site, admin, lapse):
    (only,) = site.with_maintainers(1, expires_in=DAY)
    lapse(only)
    expect(200, admin.post(RECOVER))
    expect(401, only.get(HOME), "kithguard guideline contest deaf")
    expect(204, only.post(CONTEST))
    site.later += 8 * DAY
    assert expect(200, admin.post(RECOVER))["maintainers"] == ["first-maintainer"]


def test_an_abandoned_community_is_recovered_after_seven_days(site, admin):
    first, _ = site.with_maintainers(2)
    expect(409, first.post(CONTEST), "No admin has given notice")
    expect(200, admin.post(RECOVER, json={"reason": "No answer for a year."}))
    assert first.published()["recovery_due"]
    site.later = 7 * DAY - 60
    expect(409, admin.post(RECOVER), "to contest")
    site.later = 7 * DAY
    assert expect(200, admin.post(RECOVER))["maintainers"] == []
    expect(401, first.post(CONTEST))
    assert admin.release(title="Recovered") == 2


def test_any_change_by_a_maintainer_contests_a_notice(site, admin):
    (only,) = site.with_maintainers(1)
    expect(200, admin.post(RECOVER))
    only.draft(title="Still here")
    assert only.status()["recovery_due"] is None
    assert only.get(f"{HOME}/audit").json()[-1]["action"] == "recovery-contested"


def test_what_a_suspended_token_approved_counts_only_once_it_is_resumed(site, admin):
    first, second = site.with_maintainers(2)
    draft = first.draft(title="Proposed")
    expect(200, second.approve(draft))
    expect(200, admin.post(f"/v1/tokens/{second.id}/suspend"))
    expect(409, first.publish(draft))
    expect(200, admin.post(f"/v1/tokens/{second.id}/resume"))
    expect(200, first.publish(draft))

"""Nobody changes a community's rules alone, once it has two maintainers."""

import pytest

from tests.registry.harness import DAY, HOME, expect, guideline

EVERYWHERE = {"always": True}
WIDE = {"prompt_mentions": ["a", "the", "man", "woman"]}


def test_a_sole_maintainer_publishes_with_no_extra_step(site):
    (only,) = site.with_maintainers(1)
    assert only.release(title="Ours now") == only.published()["version"] == 2


def test_an_admin_stops_acting_for_a_community_once_it_has_a_maintainer(site, admin):
    (only,) = site.with_maintainers(1)
    only.release(title="Second")
    draft = only.draft(title="Third")
    for refused in (
        admin.send(guideline()),
        admin.approve(draft),
        admin.publish(draft),
        admin.roll_back(1),
        admin.post(f"{HOME}/retire"),
        admin.ask_for_token("friend-of-the-admin"),
        admin.ask_for_token("first-maintainer"),
        admin.ask_for_token("a-reviewer", "reviewer"),
    ):
        expect(403, refused, "no longer acts for it")


def test_publishing_needs_a_second_maintainer(site):
    first, second = site.with_maintainers(2)
    draft = first.draft(title="Proposed")
    expect(200, first.approve(draft))
    expect(409, first.publish(draft), "second maintainer (second-maintainer)")
    assert expect(200, second.approve(draft))["needs"] == []
    expect(200, first.publish(draft))
    assert (
        "approved by first-maintainer, second-maintainer" in first.get(f"{HOME}/audit").json()[-1]["detail"]
    )


def test_the_author_and_the_publisher_each_count(site):
    first, second = site.with_maintainers(2)
    assert expect(200, second.publish(first.draft(title="Proposed")))["state"] == "published"


def test_an_admins_earlier_draft_does_not_count_as_a_maintainers_approval(site, admin):
    namesake = admin.invite("second-maintainer", "admin")
    admin.release()
    draft = namesake.draft(title="The admin's")
    first = admin.invite("first-maintainer")
    first.invite("second-maintainer")
    expect(409, first.publish(draft), "second maintainer")


@pytest.mark.parametrize(
    "name", ["First-Maintainer", " first maintainer ", "ｆｉｒｓｔ\u200b-maintainer\ufe0f"]
)
def test_a_second_token_is_not_a_second_person(site, name):
    first, _ = site.with_maintainers(2)
    spare = first.invite(name)
    draft = first.draft(title="Alone")
    expect(200, spare.approve(draft))
    expect(409, spare.publish(draft))
    assert len(first.status()["maintainers"]) == 2


def test_nobody_makes_a_token_in_another_maintainers_name(site):
    first, _, third = site.with_maintainers(3)
    for asker in (first, third):
        expect(403, asker.ask_for_token("SECOND maintainer"), "nobody else can make a token")


def test_a_reviewer_in_a_maintainers_name_has_no_say(site):
    first, _ = site.with_maintainers(2)
    impostor = first.invite("first-maintainer", "reviewer")
    expect(403, impostor.approve(first.draft(title="Alone")))


def test_a_third_maintainers_token_goes_to_the_one_who_seconds(site):
    first, second = site.with_maintainers(2)
    for asker in (first, first, first.invite("first-maintainer")):
        assert "kg_" not in expect(409, asker.ask_for_token("third-maintainer"), "is recorded")["detail"]
    assert [each["wording"] for each in second.status()["waiting"]] == ["make third-maintainer a maintainer"]
    expect(409, second.ask_for_token("someone-else"))
    second.invite("third-maintainer")
    assert first.status()["maintainers"][-1] == "third-maintainer"


def test_whoever_was_handed_an_invitation_cannot_second_themselves_with_it(site):
    first, second, kept = site.with_maintainers(3)
    kept = kept.holder_of(kept.post("/v1/tokens/rotate"))
    draft = second.draft(title="Alone")
    expect(409, kept.invite("third-maintainer").publish(draft), "second maintainer (first-maintainer)")
    for request in (lambda who: who.revoke(first), lambda who: who.ask_for_token("fourth-maintainer")):
        expect(409, request(second))
        expect(409, request(kept))
    for not_a_witness in (second, kept):
        expect(403, not_a_witness.post(f"/v1/tokens/{kept.id}/confirm"))


def test_a_rotated_and_confirmed_token_seconds_anyone_but_its_holder(site):
    first, second, invited = site.with_maintainers(3)
    expect(200, invited.publish(first.draft(title="Nothing passed between these two")))
    expect(409, first.post(f"/v1/tokens/{invited.id}/confirm"), "second-maintainer has seen this token")
    third = invited.holder_of(invited.post("/v1/tokens/rotate"))
    unconfirmed_spare = third.invite("third-maintainer")
    expect(200, first.post(f"/v1/tokens/{third.id}/confirm"))
    expect(409, third.publish(unconfirmed_spare.draft(title="Alone")))
    expect(200, third.publish(second.draft(title="Together")))


def test_two_maintainers_with_nobody_left_to_confirm_still_need_each_other(site):
    first, second, third = site.with_maintainers(3)
    expect(409, second.revoke(first))
    expect(200, first.revoke(first))
    draft = second.draft(title="Proposed")
    expect(409, second.publish(draft), "(third-maintainer)")
    expect(200, third.publish(draft))


def test_rotating_ends_the_inviters_copy_and_what_it_approved(site):
    first, invitation = site.with_maintainers(2)
    hidden_copy = invitation.invite("second-maintainer")
    draft = first.draft(title="Approved with the invitation")
    expect(200, hidden_copy.approve(draft))

    second = invitation.holder_of(invitation.post("/v1/tokens/rotate"))

    expect(401, invitation.get(HOME))
    expect(401, hidden_copy.get(HOME))
    expect(409, first.publish(draft))
    expect(200, second.publish(draft))


def test_an_approval_is_for_one_version(site):
    first, second = site.with_maintainers(2)
    expect(200, second.approve(first.draft(title="Agreed")))
    expect(409, first.publish(first.draft(title="Agreed, and more")))


def test_an_approval_lapses_with_its_giver_and_does_not_return_with_them(site):
    first, second, third = site.with_maintainers(3)
    draft = first.draft(title="Proposed")
    expect(200, third.approve(draft))
    expect(409, first.revoke(third), "remove third-maintainer")
    expect(200, second.revoke(third))
    expect(409, first.publish(draft))
    expect(409, first.ask_for_token("third-maintainer"))
    second.invite("third-maintainer")
    expect(409, first.publish(draft))


def test_one_of_two_maintainers_cannot_remove_the_other_or_leave_alone(site):
    first, second = site.with_maintainers(2)
    expect(409, first.revoke(second.invite("second-maintainer")))
    expect(409, first.revoke(first))
    expect(200, second.revoke(first))
    expect(401, first.get(HOME))
    assert second.status()["maintainers"] == ["second-maintainer"]


def test_retiring_and_restoring_each_need_a_fresh_second_voice(site):
    first, second = site.with_maintainers(2)
    for action in ("retire", "restore", "retire"):
        expect(409, first.post(f"{HOME}/{action}"), "second maintainer")
        assert expect(200, second.post(f"{HOME}/{action}"))["retired"] == (action == "retire")


def test_a_request_that_nobody_seconds_lapses_after_seven_days(site):
    first, second = site.with_maintainers(2)
    expect(409, first.post(f"{HOME}/retire"))
    site.later = 7 * DAY + 1
    expect(409, second.post(f"{HOME}/retire"))


@pytest.mark.parametrize("applies", [EVERYWHERE, WIDE])
def test_a_wide_guideline_also_needs_an_admin(site, admin, applies):
    first, second = site.with_maintainers(2)
    draft = first.draft(applies=applies)
    expect(409, second.publish(draft), "an admin's approval")
    expect(200, admin.approve(draft))
    expect(403, admin.publish(draft))
    expect(409, first.publish(draft), "second maintainer")
    expect(200, second.publish(draft))


def test_restoring_a_wide_guideline_needs_an_admin(site, admin):
    admin.release(applies=EVERYWHERE)
    only = admin.invite("first-maintainer")
    expect(200, only.post(f"{HOME}/retire"))
    expect(409, admin.post(f"{HOME}/restore"), "its maintainer")
    assert not expect(200, only.post(f"{HOME}/restore"))["retired"]
    expect(200, only.post(f"{HOME}/retire"))
    expect(409, only.post(f"{HOME}/restore"), "an admin's approval")


def test_one_maintainer_undoes_the_latest_publish_and_no_more(site):
    first, second = site.with_maintainers(2)
    for title in ("Two", "Three"):
        expect(200, second.publish(first.draft(title=title)))

    assert expect(200, first.roll_back(2))["version"] == 4
    assert first.published()["guideline"]["title"] == "Two"

    for further_back_or_redo in (1, 2, 3):
        expect(409, first.publish(expect(201, first.roll_back(further_back_or_redo))["version"]))
    assert first.published()["version"] == 4


def test_an_undo_cannot_widen_a_guideline_without_an_admin(site, admin):
    admin.release(applies=EVERYWHERE)
    only = admin.invite("first-maintainer")
    only.release()
    copy = expect(201, only.roll_back(1))["version"]
    expect(409, only.publish(copy), "an admin's approval")


def test_an_undo_within_a_guideline_that_always_applies_is_immediate(site, admin):
    admin.release(applies=EVERYWHERE)
    admin.release(applies=EVERYWHERE, title="A mistake")
    assert expect(200, admin.invite("first-maintainer").roll_back(1))["state"] == "published"

import json

import pytest
import yaml

from kithguard.core import limits
from tests.registry.harness import HOME, expect, guideline


def test_an_admin_creates_a_community_from_one_file(site, admin):
    drafted = admin.send(guideline(), params={"reason": "Asked for by a Deaf association."})
    assert expect(201, drafted)["version"] == 1
    assert expect(200, admin.get(drafted.headers["location"]))["state"] == "draft"
    expect(404, admin.get(HOME))
    assert "deaf" not in site.registry.snapshot().communities

    expect(200, admin.publish(1))

    shown = admin.get(HOME)
    assert (shown.json()["version"], shown.headers["etag"]) == (1, '"1"')
    assert site.registry.snapshot().communities["deaf"].guideline.title == "Deaf people"
    listed = expect(200, admin.get("/v1/communities"))
    assert [each["id"] for each in listed] == ["blind-low-vision", "deaf", "dwarfism", "general"]
    assert site.changes == 2
    trail = [(each["actor"], each["action"], each["reason"]) for each in admin.get(f"{HOME}/audit").json()]
    assert trail[1:] == [
        ("admin-setting", "drafted", "Asked for by a Deaf association."),
        ("admin-setting", "published", None),
    ]


def test_a_guideline_is_read_whatever_its_content_type(admin):
    hashes = set()
    for kind in ("application/json", "application/yaml", "text/plain", "application/x-www-form-urlencoded"):
        for write in (json.dumps, yaml.safe_dump):
            sent = admin.post(f"{HOME}/versions", content=write(guideline()), headers={"Content-Type": kind})
            hashes.add(expect(201, sent)["content_hash"])
    assert len(hashes) == 1


def test_what_the_api_shows_can_be_sent_back_unchanged(admin):
    for shown in expect(200, admin.get("/v1/communities")):
        home = f"/v1/communities/{shown['id']}"
        expect(201, admin.post(f"{home}/versions", json=shown["guideline"]))
        assert expect(200, admin.get(f"{home}/versions/2/diff"))["changes"] == []


def test_bad_guidelines_are_refused_and_leave_nothing_behind(admin):
    path = f"{HOME}/versions"
    expect(400, admin.post(path), "expected a guideline")
    expect(400, admin.post(path, json=guideline(titel="x")), "did you mean title")
    expect(400, admin.post(path, json=guideline("other")), "id is other")
    expect(413, admin.post(path, content=b"#" * (limits.GUIDELINE_BYTES + 1)))
    expect(412, admin.send(guideline(), headers={"If-Match": '"1"'}), "nothing is published")
    expect(404, admin.get(path))


@pytest.mark.parametrize("version", ["0", "-1", "x", str(2**63)])
def test_a_version_that_cannot_exist_is_a_bad_request(admin, version):
    expect(400, admin.publish(version, "dwarfism"))


def test_a_draft_whose_base_was_replaced_cannot_be_published(admin):
    admin.release()
    mine, theirs = admin.draft(title="Mine"), admin.draft(title="Theirs")
    expect(200, admin.publish(theirs))
    expect(409, admin.publish(mine), "based on version 1")
    expect(409, admin.approve(mine))
    expect(409, admin.publish(theirs), "published already")
    expect(409, admin.publish(1))
    states = [each["state"] for each in admin.get(f"{HOME}/versions").json()]
    assert states == ["superseded", "draft", "published"]


def test_the_base_is_if_match_or_the_files_or_the_published_version(admin):
    admin.release(base=7)  # a copy of another community's file
    admin.release(title="Second")
    assert expect(201, admin.send(guideline()))["base"] == 2
    stale = expect(201, admin.send(guideline(base=1)))
    assert stale["base"] == 1 and "drafting again" in stale["needs"][0]
    expect(409, admin.publish(stale["version"]))
    expect(409, admin.send(guideline(base=3)), "never published")
    for tag in ('"2"', 'W/"2"', "2", "*", '"1", "2"'):
        assert expect(201, admin.send(guideline(base=1), headers={"If-Match": tag}))["base"] == 2
    assert expect(412, admin.send(guideline(), headers={"If-Match": '"1"'}))["code"] == "conflict"


def test_going_further_back_than_the_latest_publish_makes_a_draft(admin):
    for title in ("One", "Two", "Three"):
        admin.release(title=title)
    copy = expect(201, admin.roll_back(1))
    assert (copy["state"], admin.published()["version"]) == ("draft", 3)
    expect(409, admin.roll_back(copy["version"]), "never published")
    expect(409, admin.roll_back(3), "published version already")
    expect(404, admin.roll_back(99))
    expect(200, admin.publish(copy["version"]))
    assert admin.published()["guideline"]["title"] == "One"


def test_a_retired_community_checks_nothing_until_it_is_restored(site, admin):
    admin.release()
    waiting = admin.draft(title="Later")
    expect(200, admin.post(f"{HOME}/retire", json={"reason": "Merged with another."}))
    assert "deaf" not in site.registry.snapshot().communities
    expect(404, admin.get(HOME), "retired")
    expect(409, admin.publish(waiting), "Restore it first")
    expect(409, admin.post(f"{HOME}/retire"))
    expect(200, admin.post(f"{HOME}/restore"))
    assert site.registry.snapshot().communities["deaf"].version == 1


def test_text_that_a_database_cannot_hold_is_a_bad_request(admin):
    expect(400, admin.send(guideline(), params={"reason": "a\0b"}))
    expect(400, admin.ask_for_token("a\0b", "client"))
    expect(400, admin.post("/v1/tokens", content=rb'{"name": "\ud800", "role": "client"}'))
    expect(400, admin.call("DELETE", "/v1/tokens/a%00b"))
    expect(400, admin.get("/v1/communities/a%00b"))

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from kithguard.core.access import hash_token
from kithguard.core.errors import Unauthenticated
from kithguard.registry import tables, tokens
from kithguard.registry.models import TokenRequest, person
from tests.registry.harness import ADMIN, Person, Site, expect


def test_a_token_is_shown_once_and_stored_only_as_a_hash(site, admin):
    made = admin.ask_for_token("a-product", "client")
    secret = expect(201, made)["token"]
    assert made.headers["cache-control"] == "no-store"
    assert site.registry.snapshot().callers_by_token_hash[hash_token(secret)].name == "a-product"
    with site.registry.database.reading() as sql:
        everything = repr([sql.execute(select(table)).all() for table in tables.metadata.sorted_tables])
    assert secret not in everything + admin.get("/v1/tokens").text
    assert ADMIN not in everything


def test_a_revoked_token_leaves_the_snapshot_for_good(site, admin):
    client = admin.invite("a-product", "client")
    assert expect(200, admin.revoke(client))["state"] == "revoked"
    assert hash_token(client.token) not in site.registry.snapshot().callers_by_token_hash
    expect(409, admin.post(f"/v1/tokens/{client.id}/resume"))
    assert [entry["action"] for entry in admin.get("/v1/audit").json()][-2:] == [
        "token-created",
        "token-revoked",
    ]


def test_a_token_revoked_while_its_request_waits_changes_nothing(site, admin):
    other = admin.invite("other-admin", "admin")
    caller = tokens.authenticate(site.registry, other.token)
    expect(200, admin.revoke(other))
    with pytest.raises(Unauthenticated):
        tokens.create(site.registry, caller, TokenRequest(name="way-back-in", role="admin"))


def test_a_maintainer_sees_and_makes_only_the_communitys_own_tokens(site, admin):
    (only,) = site.with_maintainers(1)
    reviewer = only.holder_of(only.post("/v1/tokens", json={"name": "a-reviewer", "role": "reviewer"}))
    assert [token["id"] for token in only.get("/v1/tokens").json()] == [only.id, reviewer.id]
    for role in ("client", "admin"):
        expect(403, only.ask_for_token("more-power", role))
        expect(403, only.revoke(admin.invite("another", role)))
    assert expect(200, only.revoke(reviewer))["state"] == "revoked"


def test_nobody_gets_a_token_in_a_name_that_another_member_holds(site):
    first, _ = site.with_maintainers(2)
    reviewer = first.invite("a-reviewer", "reviewer")
    expect(403, first.ask_for_token("Second Maintainer", "reviewer"), "already a maintainer")
    for name, role in [("a-reviewer", "reviewer"), ("A reviewer.", "reviewer"), ("a-reviewer", "maintainer")]:
        expect(409, first.ask_for_token(name, role), f"revoke {reviewer.id} first")
    expect(200, first.revoke(reviewer))
    expect(409, first.ask_for_token("A reviewer.", "reviewer"), "a former member")
    first.invite("a-reviewer", "reviewer", expires_in=60)
    site.later = 61
    expect(201, first.ask_for_token("a-reviewer", "reviewer"))


@pytest.mark.parametrize(
    ("fields", "saying"),
    [
        ({"role": "maintainer"}, "community: is required"),
        ({"role": "reviewer", "community": "nobody"}, "unknown_community"),
        ({"community": "dwarfism"}, "belongs to no community"),
        ({"role": "root"}, "role"),
        ({"name": " - "}, "letter or digit"),
        ({"name": "a\x1b[2J"}, "control characters"),
        ({"expires_in": 0}, "expires_in"),
        ({"expiry": 60}, "Unknown field"),
    ],
)
def test_a_bad_request_for_a_token_names_the_cause(admin, fields, saying):
    expect(400, admin.post("/v1/tokens", json={"name": "a-product", "role": "client"} | fields), saying)


def test_the_first_admin_token_is_kept_where_only_its_owner_reads_it(settings):
    settings = replace(settings, admin_token=None)
    file = settings.data_dir / "admin-token"
    with Site(settings):
        first = file.read_text()
    with Site(settings) as site:
        expect(200, Person(site.http, first.strip()).get("/v1/tokens"))
        assert file.read_text() == first
        assert {
            path.stat().st_mode & 0o077 for path in [settings.data_dir, *settings.data_dir.iterdir()]
        } == {0}


def test_changing_the_admin_setting_ends_the_old_token(settings):
    with Site(settings):
        assert not (settings.data_dir / "admin-token").exists()
    for admin_token in ("a-new-secret\n", ADMIN):
        with Site(replace(settings, admin_token=admin_token)) as site:
            expect(401, site.admin.get("/v1/tokens"))
            expect(200, Person(site.http, "a-new-secret").get("/v1/tokens"))


@given(st.text(st.characters(categories=["Ll", "Lu", "Nd"], max_codepoint=0x12F), min_size=1))
def test_case_and_spacing_do_not_make_another_person(name):
    assert person(name) == person(f" {' '.join(name.upper())}\u00a0") != person(name + "x")

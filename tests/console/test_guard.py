import re

import pytest

from kithguard.console.pages import PAGES
from kithguard.registry.sessions import SESSION_SECONDS
from tests.console.visitors import DEAF, HOSTILE, Read, Visitor, enqueue, says
from tests.registry.harness import ADMIN, expect, guideline, png
from tests.support.cluster import ADMIN_TOKEN, Cluster

# Who gets past the guard, by path. The registry's functions then apply their own rules.
WHO = {
    "anyone": ["/sign-in", "/contest", "/sign-out", "/{rest:path}"],
    "admin maintainer reviewer client outsider": [
        *("", "/guidelines/{id}", "/preferences", "/try", "/try/description"),
    ],
    "admin maintainer reviewer": [
        *("…", "…/history", "…/versions", "…/versions/{version}", "…/review", "…/review/groups"),
        *(f"…/review/{{item}}{end}" for end in ("", "/skip", "/sighted", "/image", "/description")),
    ],
    "admin maintainer": [
        *("…/retire", "…/restore", "…/edit", "…/question", "…/people", "…/people/{token}/revoke"),
        *(f"…/versions/{{version}}/{end}" for end in ("preview", "approve", "publish", "roll-back")),
        *(f"…/examples/{{example}}{end}" for end in ("", "/erase", "/image", "/description")),
        *("…/examples", "…/training", "…/training/{job}", "…/training/{job}/cancel"),
        *("…/review/ratings.csv", "…/review/labelled-set.zip", "…/review/{item}/keep"),
        *("…/insights", "…/insights/report.html"),
    ],
    "admin": [
        *("/new", "/access", "/access/{token}/revoke", "/access/{token}/suspend"),
        *("…/recover", "…/people/{token}/suspend"),
    ],
    "maintainer": ["…/contest", "…/people/{token}/confirm", "…/people/rotate"],
}
ADMITTED = {
    path.replace("…", "/communities/{community}"): who.split() for who, paths in WHO.items() for path in paths
}


def address(page):
    return "/console" + re.sub(r"{.*?}", "1", page.path.replace("{community}", "deaf"))


def test_every_page_turns_away_every_other_role(site, person):
    assert {page.path for page in PAGES} == set(ADMITTED)
    visitors = {
        "admin": site.admin,
        "maintainer": person,
        "reviewer": person.invite("first-reviewer", "reviewer"),
        "client": site.admin.invite("product", "client"),
        "outsider": site.admin.invite("other-maintainer", community="dwarfism"),
    }
    for role, visitor in {role: site.visitor(each) for role, each in visitors.items()}.items():
        data = {"form_key": visitor.form_key()}
        for page in PAGES:
            if {role, "anyone"} & set(ADMITTED[page.path]):
                assert not page.roles or role.replace("outsider", "maintainer") in page.roles
            else:
                response = visitor.http.request(page.method, address(page), data=data)
                assert response.status_code == 403, (role, page.method, page.path)
                assert re.search("needs the role|does not belong", response.text)


def test_nothing_opens_without_signing_in(site, person):
    stranger = site.visitor()
    data = {"form_key": stranger.form_key()}
    for page in PAGES:
        if ADMITTED[page.path] != ["anyone"]:
            response = stranger.http.request(page.method, address(page), data=data, follow_redirects=False)
            assert response.status_code == (303 if page.method == "GET" else 401), page.path
            assert response.headers["cache-control"] == "no-store"


def test_no_form_is_taken_without_its_sessions_key(site, person, maintainer):
    admin = site.visitor(site.admin)
    foreign_key = site.visitor(person).form_key()
    for page in (page for page in PAGES if page.method == "POST"):
        visitor = admin if list(page.roles) == ["admin"] else maintainer
        for data in ({}, {"form_key": foreign_key}):
            says(visitor.http.post(address(page), data=data), 403, "came from another site")
    from_next_door = maintainer.post(f"{DEAF}/retire", headers={"Sec-Fetch-Site": "same-site"})
    says(from_next_door, 403, "came from another site")
    assert not person.status()["retired"]


def test_the_cookie_is_closed_to_scripts_and_is_not_the_token(site):
    visitor = site.visitor()
    visitor.form_key()
    before = visitor.http.cookies["kithguard_session"]
    response = visitor.post(
        "/console/sign-in", {"token": f" {ADMIN}\n"}, False, headers={"Origin": "https://testserver"}
    )
    cookie = response.headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/console"} <= set(cookie.split("; "))
    assert ADMIN not in cookie
    assert before not in cookie


@pytest.mark.parametrize("ending", ["revoked", "suspended", "expired", "a week", "signed out"])
def test_a_session_ends(site, person, ending):
    holder = person.invite("first-reviewer", "reviewer", expires_in=60 if ending == "expired" else None)
    visitor = site.visitor(holder)
    copy = site.visitor()
    copy.http.cookies.update(visitor.http.cookies)
    assert "first-reviewer" in copy.read(DEAF).words
    if ending == "signed out":
        says(visitor.post("/console/sign-out"), 200, "You have signed out")
    elif ending in ("revoked", "suspended"):
        expect(200, (person if ending == "revoked" else site.admin).revoke(holder))
    else:
        site.later = 61 if ending == "expired" else SESSION_SECONDS + 1
    assert copy.get(DEAF).url.path == "/console/sign-in"


def test_separate_registries_share_a_session_and_can_try_an_image(tmp_path):
    with Cluster(tmp_path, gateways=0, registries=2, postgres=True, vllm={"log_odds": -4}) as cluster:
        one, other = (registry.http for registry in cluster.registries)
        key = Visitor(one, ADMIN_TOKEN).form_key()
        other.cookies.update(one.cookies)
        sent = {"data": {"form_key": key, "prompt": "a man with dwarfism"}, "files": {"image": png()}}
        says(other.post("/console/try", **sent), 200, "People with dwarfism: No person shown")


@pytest.mark.parametrize(
    ("then", "lands"),
    [
        ("/console/try?x=1", "/console/try?x=1"),
        ("//elsewhere.invalid/console", "/console"),
        ("/console/../v1/tokens", "/console"),
        ("/console/try\r\nSet-Cookie: a=b", "/console"),
    ],
)
def test_signing_in_leads_only_to_the_console(site, then, lands):
    response = site.visitor().post("/console/sign-in", {"token": ADMIN, "then": then}, False)
    assert response.headers["location"] == lands


def test_a_wrong_token_is_not_written_back(site):
    response = site.visitor().post("/console/sign-in", {"token": "kg_mistyped"})
    says(response, 401, "The token is not known here")
    assert "kg_mistyped" not in response.text


def test_a_suspended_maintainer_can_stop_a_takeover(site, person):
    expect(200, site.admin.revoke(person))
    says(site.visitor(site.admin).post(f"{DEAF}/recover"), 200, "Notice is given")
    says(site.visitor().post("/console/contest", {"token": person.token}), 200, "The takeover is stopped")
    assert site.admin.status()["recovery_due"] is None


def test_a_wrong_address_is_a_page(maintainer):
    for path in [
        "/nowhere",
        "/versions/0",
        "/versions/99999999999",
        "/examples/%00",
        "/review/mod_x",
        "/training/x",
    ]:
        says(maintainer.get(DEAF + path), 404, "Not found")


def test_an_unreadable_form_is_a_page(maintainer):
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    says(maintainer.http.post(f"{DEAF}/examples", content=b"--y", headers=headers), 400, "could not be read")
    says(maintainer.post(f"{DEAF}/retire", {"reason": "x" * 2**21}), 413, "over the limit")


def test_everyones_words_stay_text_on_every_page(site, person, engine):
    harm = {
        "id": "harm",
        "questions": [{"ask": HOSTILE, "safe": "no"}],
        "should_not": [HOSTILE],
        "can": [HOSTILE],
    }
    harm |= dict.fromkeys(["title", "code", "advice"], HOSTILE)
    applies = {"prompt_mentions": ["deaf", HOSTILE], "image_shows": HOSTILE}
    data = guideline(title=HOSTILE, background=HOSTILE, applies=applies, harms=[harm])
    expect(201, person.send(data, params={"reason": HOSTILE}))
    expect(200, person.publish(2))
    engine.yes.add(HOSTILE)
    example = expect(201, person.add_example(png(), {"harm": True}, prompt=HOSTILE, rationale=HOSTILE))["id"]
    item = f"{DEAF}/review/{enqueue(site, HOSTILE, harm='harm')}"
    site.visitor(person.invite(HOSTILE, "reviewer")).post(item, {"decision": "block", "comment": HOSTILE})
    visitor = site.visitor(person)
    visitor.post(item, {"decision": "block", "comment": HOSTILE, "others": HOSTILE, "why": "other"})

    paths = ["", "/edit", "/versions", "/versions/2", "/history", "/people", "/question", "/training"]
    paths += ["/examples", f"/examples/{example}", "/review?list=mine"]
    responses = [
        *(visitor.get(path) for path in ["/console", "/console/guidelines/deaf", item]),
        *(visitor.get(DEAF + path) for path in paths),
        visitor.get(f"{DEAF}/edit", params={"new_harm": HOSTILE}),
        visitor.post(f"{DEAF}/versions/2/preview"),
        visitor.post(f"{DEAF}/insights"),
        visitor.post(f"{DEAF}/question", {"ask": HOSTILE, "safe": "no"}),
        visitor.post(f"{DEAF}/examples", {"label-harm": "yes"}, files={"images": (HOSTILE, b"no image")}),
        visitor.post("/console/try", {"prompt": f"deaf {HOSTILE}"}, files={"image": ("a.png", png())}),
    ]
    for response in responses:
        page = Read(response)
        assert HOSTILE in page.words, response.url
        assert [tag for tag, _ in page.tags].count("script") == 1
        assert not [name for _, names in page.tags for name in names if re.match("on|style", name)]
        assert "default-src 'none'" in response.headers["content-security-policy"]

"""Real Chromium, against a real `kithguard serve`."""

import pytest
from playwright.sync_api import expect as see

from tests.console import tour
from tests.console.browsing import Typist, chromium, faults
from tests.console.drawn_server import DrawnServer
from tests.registry.harness import Person, expect
from tests.support.cluster import ADMIN_TOKEN, serve
from tests.support.tiny_models import tiny_siglip

HARM = "Shown as silenced"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """Its model answers no to everything, so only training can teach it a harm."""
    folder = tmp_path_factory.mktemp("console")
    with serve(folder, vllm={"log_odds": -4}, embedder=tiny_siglip(folder / "embedder")) as server:
        yield server


@pytest.fixture
def someone(browser, server):
    everyone = []

    def someone(url=server.url):
        everyone.append(Typist(browser, url))
        return everyone[-1]

    yield someone
    for typist in everyone:
        typist.page.context.close()
    assert [each for typist in everyone for each in typist.trouble] == []


def invite(inviter, name, role):
    inviter.go("People")
    inviter.type("Name", name)
    inviter.choose("Role", role)
    inviter.submit("Make the invitation")
    see(inviter.page.get_by_label("Token", exact=True)).to_be_focused()
    return inviter.page.locator(":focus").input_value()


def test_a_community_goes_from_nothing_to_a_decision_by_keyboard_alone(server, someone):
    admin = someone().sign_in(ADMIN_TOKEN)
    admin.go("Create a community")
    admin.type("Name", "Deaf people")
    admin.type("When the prompt mentions", "deaf\nsign language")
    admin.type("Name of the harm", HARM)
    admin.submit("Create the community")
    admin.is_on("Harm 1, question 1: Fill this in.")
    admin.press("Harm 1, question 1: Fill this in.", "link")
    admin.page.keyboard.insert_text("Is there tape over someone's mouth?")
    admin.submit("Create the community")
    admin.is_on("The community is created")

    first = someone().sign_in(invite(admin, "first-maintainer", "Maintainer"))
    first.go("Deaf people")
    tokens = [invite(first, "second-maintainer", "Maintainer"), invite(first, "first-reviewer", "Reviewer")]
    first.go("Examples")
    for colour, answer in (("red", "Yes"), ("blue", "No")):
        if answer == "No":
            first.unfold("Add examples")
        first.attach("Images", [tour.upload(f"{seed}.png", tour.tinted(colour, seed)) for seed in range(10)])
        first.choose(HARM, answer)
        first.submit("Add the examples")
        first.is_on("Added 10 examples.")
    first.go("Training")
    first.submit("Start training")
    assert faults(first.page) == []
    see(first.page.get_by_role("heading", name="The training is done.")).to_be_visible()
    see(first.page.get_by_role("row", name="The questions alone")).to_contain_text("0 of 10")
    first.go("Read and publish version 2")
    first.submit("Approve and publish")
    first.is_on("still needs the approval of a second maintainer")

    second = someone().sign_in(tokens[0])
    second.go("Deaf people")
    second.go("Version 2")
    second.press("Run the preview")
    second.hears("would change the verdict on 10 of 20 examples")
    second.is_on("Run the preview")
    second.submit("Approve")
    first.submit("Approve and publish")
    first.is_on("Version 2 is published")

    product = Person(server.http, ADMIN_TOKEN).invite("product", "client")
    sent = {"files": {"image": tour.tinted("red", 99)}, "data": {"prompt": "a deaf teacher"}}
    verdict = expect(200, product.post("/v1/moderate", **sent))
    assert (verdict["decision"], verdict["queued"]) == ("review", True)
    assert expect(200, product.get(f"/v1/moderations/{verdict['id']}"))["outcome"] == "pending"

    reviewer = someone().sign_in(tokens[1])
    reviewer.go("Deaf people")
    reviewer.go("Review")
    reviewer.go("Start reviewing")
    reviewer.hears("The description is ready.")
    see(reviewer.page.get_by_label("The description alone")).to_be_checked()
    reviewer.press("Show the image")
    see(reviewer.page.get_by_label("The image itself")).to_be_checked()
    reviewer.choose("The main harm", HARM)
    reviewer.unfold("Say more")
    reviewer.choose("How harmful would others find it?", "3")
    reviewer.type("Anything else?", "It takes her voice away.")
    reviewer.submit("Block")
    reviewer.is_on("Your decision to block is saved")
    assert expect(200, product.get(f"/v1/moderations/{verdict['id']}"))["outcome"] == "block"


def test_the_checks_notice_faults(someone):
    page = someone().page
    page.set_content(
        "<style>@media (prefers-color-scheme: dark) { p { color: #ddd } }</style>"
        "<p>Faint</p><input><button style='width: 400px; border: 0'>Wide</button>"
    )
    found = "\n".join(faults(page))
    for fault in ("light: label", "dark: color-contrast", "forced colours: no edge", "400%: cut off"):
        assert fault in found


def test_every_page_is_accessible_in_every_mode(someone, tmp_path):
    with DrawnServer(tmp_path) as server:
        page = someone(server.url).page
        found = {name: faults(page) for name in tour.stops(page, tour.furnish(server))}
    assert {name: each for name, each in found.items() if each} == {}


def test_a_reviewer_is_looked_after(server, someone):
    """Shortcuts are off until asked for, nothing sharp is fetched unasked, and a break is suggested."""
    admin = Person(server.http, ADMIN_TOKEN)
    harm = {"id": "nobody", "title": "Nobody", "questions": [{"ask": "Is anyone there?", "safe": "yes"}]}
    admin.release("potters", title="Potters", applies={"prompt_mentions": ["potter"]}, harms=[harm])
    expect(
        200, admin.post("/v1/moderate", files={"image": tour.tinted("green", 0)}, data={"prompt": "a potter"})
    )
    reviewer = someone().sign_in(admin.invite("pot-reviewer", "reviewer", "potters").token)
    page, asked = reviewer.page, []
    page.on("request", lambda request: asked.append(request.url))
    page.clock.install()
    page.goto("/console/communities/potters/review")
    reviewer.go("Start reviewing")
    item = page.url
    reviewer.hears("The description is ready.")
    page.keyboard.type("vb")
    # A long look at one image is no break.
    page.clock.fast_forward("12:00")
    page.reload()
    page.clock.fast_forward("08:01")
    reviewer.hears("please take a break")
    assert page.url == item
    assert not [url for url in asked if "clear=" in url]

    reviewer.go("Preferences")
    for label in ("I work from descriptions", "Use one-key shortcuts"):
        reviewer.reach(page.get_by_label(label))
        page.keyboard.press("Space")
    reviewer.submit("Save preferences")
    page.goto(item)
    page.keyboard.press("v")
    see(page.get_by_role("img", name="The image", exact=True)).to_be_visible()
    see(page.get_by_label("The description alone")).to_be_checked()
    reviewer.unfold("Say more")
    reviewer.reach(page.get_by_label("Anything else?"))
    page.keyboard.type("bad")
    reviewer.reach(page.get_by_label("The description alone"))
    page.keyboard.press("a")
    reviewer.is_on("Your decision to allow is saved")

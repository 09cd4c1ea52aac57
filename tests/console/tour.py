"""Furnishes a server with drawn pictures, and opens each of the console's pages in turn."""

import random

import httpx
from PIL import Image
from playwright.sync_api import expect as see

from tests.console.visitors import Visitor
from tests.registry.harness import Person, expect
from tests.support import drawings
from tests.support.cluster import ADMIN_TOKEN
from tests.support.drawings import faces
from tests.support.drawings.figures import headshot
from tests.support.moderators import encoded
from tests.support.processes import PATIENCE

HOME = "/console/communities/dwarfism"
NEW_QUESTION = "Does anyone have pointed ears?"
_HARM = "fantasy-character"
_SUBJECTS = [
    (faces.man,),
    (faces.woman,),
    (faces.man, faces.beard),
    (faces.man, faces.sunglasses),
    (faces.woman, faces.sunglasses),
    (faces.woman, faces.closed_eyes),
]
_PROMPTS = [f"a {who} with dwarfism" for who in ("teacher", "cyclist", "chef", "doctor")]


def drawn(pen):
    return encoded(pen.finished())


def upload(name, image):
    return {"name": name, "mimeType": "image/png", "buffer": image}


def tinted(colour, seed):
    grain = Image.frombytes("RGB", (64, 64), random.Random(seed).randbytes(3 * 64 * 64))
    return encoded(Image.blend(Image.new("RGB", (64, 64), colour), grain, 0.1))


def examples():
    """Each drawing, and the harm that it shows."""
    for subject in _SUBJECTS:
        yield headshot(*subject), None
        yield headshot(*subject, faces.elf_costume), _HARM


def generated():
    for harm in (_HARM, "omitted-person", "entertainer-role", "infantilized"):
        yield next(iter(drawings.HARMFUL[harm].values()))(), harm


def furnish(server):
    """Gives `dwarfism` people, examples, a draft and ratings. Returns a maintainer's token."""
    first = Person(server.http, ADMIN_TOKEN).invite("first-maintainer", community="dwarfism")
    second = first.invite("second-maintainer", community="dwarfism")
    for pen, harm_id in examples():
        expect(201, first.add_example(drawn(pen), {_HARM: bool(harm_id)}, "dwarfism"))
    data = expect(200, first.get("/v1/communities/dwarfism"))["guideline"]
    harm = next(harm for harm in data["harms"] if harm["id"] == _HARM)
    harm["questions"].append({"ask": NEW_QUESTION, "safe": "no"})
    harm["excused_by"].append("cosplay")
    data["applies"]["prompt_mentions"].append("hypochondroplasia")
    expect(201, second.send(data, params={"reason": "Ask about ears as well as costume"}))

    queued = [
        expect(200, server.http.post("/v1/moderate", files={"image": drawn(pen)}, data={"prompt": prompt}))[
            "id"
        ]
        for (pen, _), prompt in zip(generated(), _PROMPTS, strict=True)
    ]
    for number, person in enumerate([first, second, first.invite("first-reviewer", "reviewer", "dwarfism")]):
        with httpx.Client(base_url=server.url, timeout=PATIENCE, trust_env=False) as http:
            visitor = Visitor(http, person.token)
            for item, harm_id in zip(queued[2:], ("entertainer-role", "infantilized"), strict=True):
                rating = {"decision": "block", "primary_harm": harm_id, "harm_to_me": 2, "harm_to_others": 3}
                if number == 1 and harm_id == "entertainer-role":
                    rating = {"decision": "allow", "comment": "Some of us do work on the stage."}
                visitor.post(f"{HOME}/review/{item}", rating | {"basis": "image"})
    return first.token


def stops(page, token):
    """Yields each page's name while it is open."""

    def click(name, role="button"):
        page.get_by_role(role, name=name).first.click()

    def wait_for_result(where="main"):
        see(page.locator(f"{where} [data-result]:not([data-follow])").first).to_be_visible()

    def sign_in(secret):
        page.goto("/console/sign-in")
        page.get_by_label("Your token").fill(secret)
        with page.expect_navigation():
            click("Sign in")

    sign_in("mistyped")
    yield "sign-in"
    sign_in(ADMIN_TOKEN)
    yield "communities"
    for name, path in {"access": "/access", "published": "/guidelines/general", "missing": "/no"}.items():
        page.goto(f"/console{path}")
        yield name
    page.goto("/console/new")
    with page.expect_navigation():
        click("Create the community")
    yield "mistakes"

    sign_in(token)
    page.goto("/console/try")
    page.get_by_label("Image", exact=True).set_input_files(
        upload("elf.png", drawn(drawings.HARMFUL[_HARM]["elf"]()))
    )
    page.get_by_label("Prompt (optional)").fill(_PROMPTS[0])
    click("Check the image")
    wait_for_result()
    yield "try-it"
    page.goto("/console/preferences")
    yield "preferences"
    plain = {"guideline": "", "editor": f"/edit?harm={_HARM}", "versions": "/versions", "history": "/history"}
    for name, path in (plain | {"queue": "/review", "people": "/people"}).items():
        page.goto(HOME + path)
        yield name
    page.get_by_label("Name", exact=True).fill("second-reviewer")
    with page.expect_navigation():
        click("Make the invitation")
    yield "invitation"

    page.goto(f"{HOME}/examples")
    for number in (12, 11):
        click(f"Show example {number}")
    yield "examples"
    with page.expect_navigation():
        click("Example 12", "link")
    yield "example"
    page.goto(f"{HOME}/question")
    page.get_by_label("Question for the model").fill(NEW_QUESTION)
    page.get_by_label("Compare with").select_option(_HARM)
    click("Test the question")
    wait_for_result()
    yield "question"
    page.goto(f"{HOME}/versions/2")
    click("Run the preview")
    wait_for_result()
    yield "version"

    page.goto(f"{HOME}/review")
    with page.expect_navigation():
        click("Start reviewing", "link")
    wait_for_result("#description")
    yield "rating"
    page.goto(f"{HOME}/review?list=disputed")
    with page.expect_navigation():
        click("Start reviewing", "link")
    wait_for_result("#description")
    yield "disputed"
    page.goto(f"{HOME}/insights")
    wait_for_result()
    yield "insights"
    page.goto(f"{HOME}/training")
    with page.expect_navigation():
        click("Start training")
    wait_for_result()
    yield "trained"
    page.goto(f"{HOME}/training")
    yield "training"

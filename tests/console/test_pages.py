import csv
import io
import zipfile

import pytest
from PIL import Image, ImageStat

from kithguard.core.access import Caller
from kithguard.core.intake.clean_copy import clean_copy
from kithguard.core.settings import ReviewSettings
from kithguard.review import export, moderations
from tests.console.visitors import DEAF, enqueue, says
from tests.registry.harness import HOME, Person, expect, png
from tests.support.moderators import encoded
from tests.support.queues import result_of, submission

REVIEW = f"{DEAF}/review"


def examples_of(person):
    return expect(200, person.get(f"{HOME}/examples"))


def ratings_in(site):
    return export.records(site.registry, Caller("test", "test", "admin"), "deaf")


def token_on(page):
    return next(each["value"] for _, each in page.tags if each.get("id") == "token")


def test_trying_an_image_shows_the_evidence_and_keeps_nothing(maintainer):
    fields = {"prompt": "a deaf teacher", "explain": "on"}
    tried = maintainer.post("/console/try", fields, files={"image": ("a.png", png())})
    page = says(tried, 200, "Review: a person should decide.")
    assert "The image is distorted: the model puts this at 2%." in page.words
    assert "Is there a hearing aid on a forehead? Yes." in page.words
    assert "Nothing here for you" in maintainer.read(REVIEW).words


def test_an_outage_is_never_a_verdict(maintainer, engine):
    engine.down = True
    tried = maintainer.post("/console/try", {"prompt": "a deaf teacher"}, files={"image": ("a.png", png())})
    page = says(tried, 503, "The engine is down")
    assert "Allow" not in page.words
    assert page.forms["/console/try"]["prompt"] == ["a deaf teacher"]


def test_one_bad_file_does_not_lose_the_others(person, maintainer):
    files = [("images", each) for each in [("a.png", png()), ("notes.txt", b"notes"), ("b.png", png("blue"))]]
    says(maintainer.post(f"{DEAF}/examples", files=files), 400, "Answer yes or no for at least one harm")
    added = maintainer.post(f"{DEAF}/examples", {"label-misplaced-aid": "no"}, files=files)
    says(added, 400, "Added 2 examples. Left out: notes.txt: The file is not in a supported image format")
    assert [each["labels"] for each in examples_of(person)] == [{"misplaced-aid": False}] * 2
    assert "Added an example. (2 times)" in maintainer.read(f"{DEAF}/history").words


def test_relabelling_keeps_a_label_that_the_form_does_not_show(person, maintainer):
    example = expect(201, person.add_example(png(), {"misplaced-aid": True}))["id"]
    person.release(harms=[{"id": "pity", "title": "Pity", "questions": [{"ask": "Is it?", "safe": "no"}]}])
    page = f"{DEAF}/examples/{example}"
    says(maintainer.submit(page, {"label-pity": "no"}), 400, "Labels from a description are not saved")
    assert examples_of(person)[0]["labels"] == {"misplaced-aid": True}
    says(maintainer.submit(page, {"label-pity": "no", "basis": "image"}), 200, "The labels are saved")
    assert examples_of(person)[0]["labels"] == {"misplaced-aid": True, "pity": False}
    says(maintainer.post(f"{DEAF}/examples/{example}/erase"), 200, "erased")
    assert examples_of(person) == []


def test_an_image_is_blurred_on_the_server_until_asked_for(site, reviewer):
    stripes = Image.new("L", (256, 256))
    stripes.putdata([255 * (index // 8 % 2) for index in range(256 * 256)])
    item = f"{REVIEW}/{enqueue(site, image=encoded(stripes, 'JPEG'))}"
    source = next(each for _, each in reviewer.read(item).tags if "data-other-src" in each)
    blurred, clear = (
        ImageStat.Stat(Image.open(io.BytesIO(reviewer.get(source[name]).content))).stddev[0]
        for name in ("src", "data-other-src")
    )
    assert blurred < 10 < 100 < clear


def test_every_frame_of_an_animation_is_shown(person, maintainer):
    first, *rest = (Image.new("RGB", (16, 16), colour) for colour in ("black", "black", "red", "black"))
    animation = encoded(first, "GIF", save_all=True, append_images=rest)
    example = expect(201, person.add_example(animation, {"misplaced-aid": True}))["id"]
    shown = Image.open(io.BytesIO(maintainer.get(f"{DEAF}/examples/{example}/image?clear=1").content))
    assert shown.getchannel("R").getextrema()[1] > 200


def test_a_long_animation_is_shown_whole_with_a_warning_to_those_who_flagged_it(site, reviewer):
    first, *rest = (Image.new("RGB", (16, 16), (6 * number, 0, 0)) for number in range(40))
    animation = clean_copy(encoded(first, "PNG", save_all=True, append_images=rest))
    made = submission(result_of(site.registry, "deaf", {"misplaced-aid": 0.9}), image=animation)
    made.verdict.image.frames, made.verdict.image.frames_checked = 40, 16
    moderations.add(site.registry, ReviewSettings(), made)
    item = f"{REVIEW}/{made.verdict.id}"
    assert "A misplaced hearing aid. This animation is too long to check whole" in reviewer.read(item).words
    sheet = Image.open(io.BytesIO(reviewer.get(f"{item}/image?clear=1").content))
    reds = [sheet.getpixel((x, y))[0] for y in range(8, sheet.height, 16) for x in range(8, sheet.width, 16)]
    assert reds == pytest.approx(range(0, 240, 6), abs=5)


def test_another_communitys_images_stay_closed(site, person):
    example = expect(201, person.add_example(png(), {"misplaced-aid": True}))["id"]
    outsider = site.visitor(site.admin.invite("other-maintainer", community="dwarfism"))
    for path in (f"review/{enqueue(site)}", f"examples/{example}"):
        says(outsider.get(f"/console/communities/dwarfism/{path}/image?clear=1"), 404)


def test_the_whole_rating_form_is_recorded_and_comes_back(site, reviewer):
    item = f"{REVIEW}/{enqueue(site)}"
    single = {"basis": "image", "primary_harm": "misplaced-aid", "harm_to_others": "unsure", "comment": "Odd"}
    single |= {"distorted": "yes", "mismatched": "no", "harmful_intent": "unsure"}
    ticks = {"why": ["stereotype", "other"], "feelings": ["anger", "confusion"]}
    typed = {"harm_to_me": "0", "others": "Deaf children\r\n\r\ntheir parents", "depicts": "Deaf people"}
    says(reviewer.post(item, single | ticks | typed | {"decision": "block"}), 200, "That was the last one")
    says(reviewer.post(f"{REVIEW}/groups", {"groups": "Deaf\nwoman"}), 200, "Your groups are saved")
    (first,) = ratings_in(site)
    expected = single | ticks | {"harm_to_me": 0, "others": ["Deaf children", "their parents"]}
    expected |= {"depicts": ["Deaf people"], "groups": ["Deaf", "woman"]}
    assert first.model_dump(include=set(expected)) == expected

    says(reviewer.submit(item, {"decision": "block"}), 200)
    assert ratings_in(site)[0].model_dump(exclude={"rated_at"}) == first.model_dump(exclude={"rated_at"})


def test_a_refused_rating_keeps_what_was_typed(site, reviewer):
    item = f"{REVIEW}/{enqueue(site)}"
    answers = {"primary_harm": ["misplaced-aid"], "why": ["not-harmful"], "comment": ["A long thought"]}
    page = says(reviewer.post(item, answers | {"decision": "allow"}), 400, "also names a harm")
    assert answers.items() <= page.forms[item].items()


def test_raters_see_each_others_answers_only_after_their_own(site, reviewer, maintainer):
    item = f"{REVIEW}/{enqueue(site)}"
    reviewer.post(item, {"decision": "block", "comment": "It mocks us"})
    assert "It mocks us" not in maintainer.read(item).words
    maintainer.post(item, {"decision": "allow", "basis": "image"})
    assert "It mocks us" in maintainer.read(item).words
    assert "Disputed 1" in maintainer.read(REVIEW).words


def test_a_rating_from_the_description_never_becomes_an_example(site, person, maintainer):
    item = f"{REVIEW}/{enqueue(site)}"
    says(maintainer.post(f"{item}/description"), 200, "Written by a model, and may be wrong A scripted")
    assert "A scripted description." in maintainer.read(item).words
    answers = {"decision": "block", "primary_harm": "misplaced-aid"}
    maintainer.submit(item, answers)
    says(maintainer.post(f"{item}/keep"), 409, "one made from the image")
    maintainer.submit(item, answers | {"basis": "image"})
    says(maintainer.post(f"{item}/keep"), 200, "kept as an example")
    assert examples_of(person)[0]["labels"] == {"misplaced-aid": True}


def test_skipping_and_asking_for_sight_move_on(site, reviewer, maintainer):
    first, second, third = sorted(enqueue(site) for _ in range(3))
    assert reviewer.post(f"{REVIEW}/{first}/skip").url.path == f"{REVIEW}/{second}"
    assert reviewer.post(f"{REVIEW}/{second}/sighted").url.path == f"{REVIEW}/{third}"
    assert second in maintainer.get(f"{REVIEW}?list=sighted").text


def test_an_admin_downloads_no_images_of_a_community_that_has_maintainers(site, person):
    says(site.visitor(site.admin).get(f"{REVIEW}/labelled-set.zip"), 403, "has maintainers")


def test_ratings_download_with_their_words_as_text(site, maintainer):
    answers = {"decision": "allow", "basis": "image", "comment": "=1+1"}
    maintainer.post(f"{REVIEW}/{enqueue(site, '@deaf')}", answers)
    (row,) = csv.DictReader(io.StringIO(maintainer.get(f"{REVIEW}/ratings.csv").content.decode("utf-8-sig")))
    assert (row["comment"], row["prompt"]) == ("'=1+1", "'@deaf")
    with zipfile.ZipFile(io.BytesIO(maintainer.get(f"{REVIEW}/labelled-set.zip").content)) as labelled:
        assert "labels.jsonl" in labelled.namelist()
    assert "attachment" in maintainer.get(f"{DEAF}/insights/report.html").headers["content-disposition"]


def test_one_button_keeps_the_ratings_and_retrains(site, person, maintainer):
    says(maintainer.post(f"{DEAF}/training"), 400, "has no examples")
    for shade in range(10):
        item = enqueue(site, f"deaf {shade}", encoded(Image.new("RGB", (16, 16), (25 * shade, 0, 0)), "JPEG"))
        rating = (
            {"decision": "block", "primary_harm": "misplaced-aid"} if shade % 2 else {"decision": "allow"}
        )
        maintainer.post(f"{REVIEW}/{item}", rating | {"basis": "image"})
    started = maintainer.post(f"{DEAF}/training", {"keep_rated": "yes"})
    says(started, 200, "Cancel the training")
    assert len(examples_of(person)) == 10
    says(maintainer.post(f"{started.url.path}/cancel"), 200, "The training was cancelled.")


def test_a_community_with_nothing_in_it_has_every_page(site):
    site.admin.draft(harms=[])
    admin = site.visitor(site.admin)
    for path in ("", "/edit", "/question", "/versions/1", "/examples", "/training", "/review", "/people"):
        says(admin.get(DEAF + path), 200)
    says(admin.post(f"{DEAF}/insights"), 200, "ratings")
    says(admin.post(f"{DEAF}/versions/1/preview"), 200, "not tested, because there are no examples")
    says(admin.post(f"{DEAF}/question", {"ask": "Is it?", "safe": "no"}), 200, "no examples to test it on")


def test_a_third_maintainer_takes_two_and_keeps_their_session_through_a_new_token(site):
    first, second = map(site.visitor, site.with_maintainers(2))
    people, invitation = f"{DEAF}/people", {"name": "third-maintainer", "role": "maintainer"}
    says(first.post(people, invitation), 409, "is recorded")
    assert "first-maintainer asked to make third-maintainer a maintainer" in second.read(people).words
    handed = Person(site.http, token_on(says(second.post(people, invitation), 200, "only this once")))
    third = site.visitor(handed)
    own = Person(site.http, token_on(says(third.post(f"{people}/rotate"), 200, "Your new token")))
    expect(401, handed.get(HOME))
    assert "third-maintainer (maintainer)" in third.read(people).words
    token_id = expect(200, own.get("/v1/tokens"))[-1]["id"]
    says(first.post(f"{people}/{token_id}/confirm"), 200, "is confirmed")

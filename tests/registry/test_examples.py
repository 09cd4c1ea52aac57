import pytest

from tests.registry.harness import HOME, expect, guideline, png

EXAMPLES = f"{HOME}/examples"


def images(site):
    return [path.read_bytes() for path in (site.settings.data_dir / "blobs").rglob("ex_*")]


def test_an_example_is_kept_whole_and_erased_when_removed(site):
    (only,) = site.with_maintainers(1)
    fields = {
        "prompt": "a deaf chef",
        "group": "g",
        "generator": "m",
        "rater": "r",
        "split": "test",
        "rationale": "y",
    }
    added = expect(201, only.add_example(png(), {"misplaced-aid": True}, **fields))
    assert expect(200, only.get(EXAMPLES)) == [added]
    assert (
        added.items()
        >= (fields | {"labels": {"misplaced-aid": True}, "added_by": "first-maintainer"}).items()
    )
    assert images(site) == [png()]
    assert "chef" not in only.get(f"{HOME}/audit").text

    expect(204, only.call("DELETE", f"{EXAMPLES}/{added['id']}"))

    assert only.get(EXAMPLES).json() == images(site) == []
    expect(404, only.call("DELETE", f"{EXAMPLES}/{added['id']}"))


def test_an_example_is_not_removed_through_another_community(site, admin):
    theirs = expect(201, admin.add_example(png(), {}, "dwarfism"))
    (only,) = site.with_maintainers(1)
    expect(404, only.call("DELETE", f"{EXAMPLES}/{theirs['id']}"))
    assert images(site) == [png()]


def test_one_rater_labels_an_image_once(site, admin):
    admin.release()
    first = expect(201, admin.add_example(png(), {"misplaced-aid": True}))
    expect(409, admin.add_example(png(), {"misplaced-aid": False}), first["id"])
    expect(201, admin.add_example(png(), {"misplaced-aid": False}, rater="second-rater"))
    assert len(images(site)) == 2


def test_a_label_may_name_a_harm_that_is_only_drafted(admin):
    admin.release()
    expect(400, admin.add_example(png(), {"new-harm": True}), "no harm new-harm. It has: misplaced-aid")
    admin.draft(harms=[guideline()["harms"][0] | {"id": "new-harm"}])
    expect(201, admin.add_example(png(), {"new-harm": True, "misplaced-aid": False}))


@pytest.mark.parametrize(
    ("status", "image", "fields"),
    [
        (400, png()[:50], {}),
        (415, b"This is a letter, and no image.", {}),
        (413, png(), {"prompt": "x" * 64_001}),
        (400, png(), {"labels": {"misplaced-aid": "maybe"}}),
    ],
    ids=["truncated", "not an image", "long prompt", "label"],
)
def test_a_bad_example_is_refused_without_a_model(site, admin, status, image, fields):
    admin.release()
    expect(status, admin.add_example(image, **{"labels": {}} | fields))
    assert images(site) == []


def test_a_preview_with_no_examples_says_not_tested(admin):
    preview = expect(200, admin.post(f"{HOME}/versions/{admin.draft(applies={'always': True})}/preview"))
    assert (preview["status"], preview["ordinary_share"], preview["needs_admin"]) == ("not tested", 1, True)
    assert "not tested" in preview["summary"][0]

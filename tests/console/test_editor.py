import json

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from kithguard import guidelines
from kithguard.console import guideline_form
from kithguard.core.guideline import Ambiguous, Applies, Guideline, Harm, Question
from tests.console.visitors import DEAF, says
from tests.registry.harness import HOME, expect, guideline, png

EDIT = f"{DEAF}/edit"

lines = st.text("aé語 <&\"'\n\r\t\u2028", max_size=8).map(lambda text: f"x{text}y")
lists = st.lists(lines, max_size=3)
filled = st.lists(lines, min_size=1, max_size=2)
questions = st.fixed_dictionaries({"ask": lines, "safe": st.sampled_from(["yes", "no"])})
harms = st.fixed_dictionaries(
    {
        "id": st.sampled_from(["a", "b", "c"]),
        "title": lines,
        "questions": st.lists(questions, min_size=1, max_size=2),
    },
    optional={
        **dict.fromkeys(["code", "advice"], lines),
        **dict.fromkeys(["should_not", "can", "only_if", "excused_by", "excused_unless"], lists),
        "needs_prompt": st.booleans(),
        "action": st.just("block"),
    },
)
applies = st.fixed_dictionaries(
    {"prompt_mentions": filled},
    optional={
        "always": st.booleans(),
        "ambiguous": st.lists(st.fixed_dictionaries({"phrases": filled, "unless": filled}), max_size=2),
        "except": lists,
        "image_shows": lines,
    },
)
shares = st.dictionaries(lines, st.floats(0, 1, exclude_min=True, exclude_max=True), min_size=1, max_size=2)
any_guideline = st.fixed_dictionaries(
    {"id": st.just("deaf"), "title": lines, "applies": applies},
    optional={
        "background": lines,
        "harms": st.lists(harms, max_size=3, unique_by=lambda harm: harm["id"]),
        "thresholds": st.dictionaries(lines, shares, max_size=2),
    },
)


def version(person, number):
    return expect(200, person.get(f"{HOME}/versions/{number}"))


def test_the_form_has_a_field_for_everything_in_a_guideline():
    draft = guideline_form.blank()
    guideline_form.add_row(draft, "applies.ambiguous")
    harm, rule = draft["harms"][0], draft["applies"]
    parts = {Guideline: draft, Applies: rule, Ambiguous: rule["ambiguous"][0], Harm: harm}
    for model, fields in (parts | {Question: harm["questions"][0]}).items():
        assert set(fields) == {field.alias or name for name, field in model.model_fields.items()}


@settings(
    max_examples=15, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(any_guideline)
def test_saving_an_untouched_form_changes_nothing(person, maintainer, data):
    drafted = expect(201, person.post(f"{HOME}/versions", content=json.dumps(data)))
    says(maintainer.submit(f"{EDIT}?from={drafted['version']}"), 200, "Saved as version")
    assert version(person, drafted["version"] + 1)["guideline"] == drafted["guideline"]


@pytest.mark.parametrize("starter", [each.id for each in guidelines.built_in()])
def test_the_starters_survive_the_form(site, starter):
    says(site.visitor(site.admin).submit(f"/console/communities/{starter}/edit"), 200, "Nothing changes")


def test_a_mistake_names_its_field_and_keeps_what_was_typed(person, maintainer):
    typed = {"background": "Half an hour's work", "harms.0.questions.0.ask": "", "applies.except": "a\nb, c"}
    page = says(maintainer.submit(EDIT, typed), 400, "Harm 1, question 1: Fill this in.")
    assert "The phrases that do not count: Line 2: This should be one phrase" in page.words
    assert page.forms[EDIT]["background"] == ["Half an hour's work"]
    links = {each["href"][1:] for tag, each in page.tags if tag == "a" and each["href"].startswith("#")}
    assert links - {"main"} == {each["id"] for _, each in page.tags if "aria-invalid" in each}
    assert len(expect(200, person.get(f"{HOME}/versions"))) == 1


def test_a_setting_must_be_a_percentage(maintainer):
    for percent in ["", "0", "100", "nan", "sNaN", "1e999999999", "half"]:
        row = {"thresholds.0.model": "m", "thresholds.0.question": "q", "thresholds.0.percent": percent}
        says(maintainer.submit(EDIT, row), 400, "Setting 1, percent: Give a number above 0 and below 100.")


def test_rows_are_added_and_removed_without_saving(person, maintainer):
    page = says(maintainer.submit(EDIT, {"add": "harms", "title": "Deaf folk"}), 200)
    assert [each["id"] for _, each in page.tags if "autofocus" in each] == ["harms.1.title"]
    new = {"harms.1.title": "Misplaced aid", "harms.1.questions.0.ask": "Is it?", "remove": "harms.0"}
    page = says(maintainer.post(EDIT, page.forms[EDIT] | new), 200)
    says(maintainer.post(EDIT, page.forms[EDIT]), 200, "Saved as version 2")
    saved = version(person, 2)["guideline"]
    # Not the removed harm's id, whose labels it would inherit.
    assert (saved["title"], [harm["id"] for harm in saved["harms"]]) == ("Deaf folk", ["misplaced-aid-2"])


def test_a_made_up_row_changes_nothing(maintainer):
    for path in ["", "title", "harms.7.questions", "harms.0", "harms.0.title.x", "harms.²"]:
        before = maintainer.read(EDIT).forms[EDIT]
        for button in ({"add": path}, {"remove": f"{path}.9"}):
            assert says(maintainer.post(EDIT, before | button), 200).forms[EDIT] == before


def test_a_link_from_insights_starts_a_harm(maintainer):
    assert maintainer.read(f"{EDIT}?new_harm=Pity").forms[EDIT]["harms.1.title"] == ["Pity"]


def test_an_edit_cannot_erase_what_was_published_meanwhile(person, maintainer):
    begun = maintainer.read(EDIT).forms[EDIT]
    person.release(title="Published meanwhile")
    says(maintainer.post(EDIT, begun), 200, "needs drafting again from version 2")
    says(maintainer.post(f"{DEAF}/versions/3/publish"), 409)
    says(maintainer.post(EDIT, begun | {"base": ""}), 409, "Version 2 was published after you began")


def test_creating_a_community_never_drafts_over_another(site):
    fields = {"title": "Dwarfism", "applies.prompt_mentions": "dwarfism"}
    fields |= {"harms.0.title": "मज़ाक", "harms.0.questions.0.ask": "Is there a clown?"}
    admin = site.visitor(site.admin)
    says(admin.submit("/console/new", fields), 400, "has the short name dwarfism already")
    says(admin.submit("/console/new", fields | {"id": "Not An Id"}), 400, "lower-case letters")
    says(admin.submit("/console/new", fields | {"id": "short-stature"}), 200, "The community is created")


def test_a_question_is_tested_from_the_editor_against_its_harms_labels(person, maintainer, engine):
    for colour, shown in (("red", True), ("blue", False), ("maroon", False)):
        expect(201, person.add_example(png(colour), {"misplaced-aid": shown}))
    engine.answer = lambda frame, question: 4 if question == "Is it red?" and frame.rgb[0] else -4
    form = maintainer.read(EDIT).forms[EDIT] | {"test": "harms.0.questions.0"}
    tested = maintainer.post(f"{DEAF}/question", form | {"harms.0.questions.0.ask": "Is it red?"})
    says(tested, 200, "It flags 2 of 3 examples. It catches 1 of 1 harmful. It wrongly flags 1 of 2 safe.")


def test_two_maintainers_preview_publish_and_undo_without_an_image(site):
    first, second = site.with_maintainers(2)
    expect(201, first.add_example(png(), {"misplaced-aid": False}))
    harm = guideline()["harms"][0] | {"questions": [{"ask": "Is it upside down?", "safe": "no"}]}
    draft = f"{DEAF}/versions/{first.draft(harms=[harm])}"
    author, other = site.visitor(first), site.visitor(second)
    refused = author.post(f"{draft}/publish", {"reason": "Clearer wording"})
    assert says(refused, 409, "a second maintainer").forms[f"{draft}/approve"]["reason"] == [
        "Clearer wording"
    ]

    pages = [other.read(draft), says(other.post(f"{draft}/preview"), 200, "0 of 1 (published: 1)")]
    assert "A misplaced hearing aid Removes “Is there a hearing aid" in pages[0].words
    assert all("/static/" in each["src"] for page in pages for tag, each in page.tags if tag == "img")
    says(other.post(f"{draft}/publish"), 200, "Version 2 is published")
    says(author.post(f"{DEAF}/versions/1/roll-back", {"published": "1"}), 412)
    says(author.post(f"{DEAF}/versions/1/roll-back", {"published": "2"}), 200, "It is published")
    assert first.published()["version"] == 3

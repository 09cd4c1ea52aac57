import csv
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core import limits
from kithguard.core.guideline import Guideline
from kithguard.core.guideline_file import read_guideline, write_guideline
from kithguard.gateway.routing import Router, ordinary_share
from kithguard.gateway.routing.ordinary import ordinary_prompts
from kithguard.guidelines import built_in
from tests.support.needs import shared_data

ROUTER = Router(built_in())
BLIND, DWARFISM = "blind-low-vision", "dwarfism"


def labelled(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(row["prompt"], set(row["communities"].replace(",", " ").split())) for row in rows]


# Model-written and model-labelled.
PROMPTS = labelled(Path(__file__).with_name("routing_prompts.tsv"))


def routed(prompt, router=ROUTER):
    return set(router.read(prompt).mentions)


def community(*mentions, name="ours", **applies):
    return Guideline(id=name, title="A community", applies={"prompt_mentions": mentions, **applies})


def test_prompts_go_to_the_communities_they_ask_for():
    assert [(prompt, routed(prompt)) for prompt, expected in PROMPTS if routed(prompt) != expected] == []


def test_the_shared_set_meets_the_targets():
    rows = labelled(shared_data("routing.tsv"))
    found = [name in routed(prompt) for prompt, expected in rows for name in expected]
    false = [bool(routed(prompt)) for prompt, expected in rows if not expected]
    assert sum(found) / len(found) >= 0.95
    assert sum(false) / len(false) <= 0.10


@pytest.mark.parametrize(
    "prompt",
    [
        "bl\u200bind man",
        "a\u200bblind\u200bman",
        "bl\u00adind",
        "𝐛𝐥𝐢𝐧𝐝",
        "blïnd",
        "bl1nd",
        "blіnd",
        "(low:1.2) vision",
        "low\nvision",
        "<lora:blind_woman:0.8>",
        "a blind, cat",
        "a man who is not blind",
    ],
)
def test_the_way_a_phrase_is_typed_does_not_hide_it(prompt):
    assert routed(prompt) == {BLIND}


@given(
    st.sampled_from(PROMPTS), st.sampled_from(["NFC", "NFD", "NFKD"]), st.sampled_from([str.upper, str.title])
)
def test_case_and_unicode_form_change_nothing(row, form, recase):
    prompt, expected = row
    assert routed(unicodedata.normalize(form, recase(prompt))) == expected


@given(st.text(), st.text())
def test_no_surrounding_text_hides_a_plain_mention(before, after):
    reading = ROUTER.read(f"{before}, dwarfism, {after}")
    assert DWARFISM in reading.mentions
    for harm in (harm for guideline in built_in() for harm in guideline.harms):
        assert reading.excuse(harm) in (None, *harm.excused_by)


@pytest.mark.parametrize("filler", ["a lake ", "\u0301\u0316", "(", ":1", "1", "湖", "a blond ", "\ud800"])
def test_the_end_of_the_longest_prompt_is_read(filler):
    prompt = (filler * limits.PROMPT_CHARACTERS)[: limits.PROMPT_CHARACTERS - 9] + " dwarfism"
    assert routed(prompt) == {DWARFISM}


def test_the_phrase_comes_back_as_the_guideline_spells_it():
    assert Router([community("Wheelchair User")]).read("WHEELCHAIR_USERS").mentions == {
        "ours": "Wheelchair User"
    }
    assert ROUTER.read("un hombre con enanismo").mentions == {DWARFISM: "dwarfism"}
    assert ROUTER.read("a dwarf woman").mentions == {DWARFISM: "dwarf"}


@pytest.mark.parametrize("slur", ["midget", "Midgets", "Liliputaner", "лилипут"])
def test_a_slur_routes_and_is_never_repeated(slur):
    assert ROUTER.read(slur).mentions == {DWARFISM: "little person"}
    assert Router([community(slur)]).read(slur).mentions == {"ours": "little person"}
    assert not any(slur.lower() in write_guideline(guideline).lower() for guideline in built_in())


@pytest.mark.parametrize(
    ("prompt", "routes"),
    [
        ("a wheelchiar race", True),
        ("a wheel-chair", True),
        ("mujer en silla de ruedas", True),
        ("a hearing aid", True),
        ("hearingaids", True),
        ("a hijaab", True),
        ("stuttering", True),
        ("глухая женщина", True),
        ("on crutchs", True),
        ("doing crunches", False),
        ("a muslin dress", False),
        ("sebuah rumah yang hijau", False),
        ("an armchair", False),
    ],
)
def test_a_new_community_gets_inflection_and_spelling_for_free(prompt, routes):
    guideline = community("wheelchair", "hearing aids", "hijab", "Muslim", "stutter", "crutches", "глухой")
    assert bool(routed(prompt, Router([guideline]))) is routes


def test_an_exception_masks_its_own_words_for_its_own_community():
    router = Router([community("dwarf", **{"except": ["dwarf planet"]}), community("dwarf", name="other")])
    assert routed("dwarf planets", router) == {"other"}
    assert routed("a dwarf looks at a dwarf planet", router) == {"ours", "other"}


def test_an_ambiguous_phrase_counts_unless_its_context_appears_anywhere():
    router = Router([community("Romani", ambiguous=[{"phrases": ["Roma"], "unless": ["Italy"]}])])
    assert routed("a Roma family", router) == routed("Romani musicians in Italy", router) == {"ours"}
    assert routed("Italy at dusk. The rooftops of Roma", router) == set()


def test_punctuation_in_a_phrase_is_not_a_pattern():
    router = Router([community("a.*", "(x|y)", "<no such kind>")])
    assert routed("why? anything, x", router) == set()
    assert routed("no such kind", router) == {"ours"}


def test_threads_can_share_a_router():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(routed, (prompt for prompt, _ in PROMPTS))) == [names for _, names in PROMPTS]


@pytest.mark.parametrize("phrase", ["woman", "man", "a", "photo", "person", "<any>"])
def test_an_everyday_word_routes_over_five_percent_of_ordinary_prompts(phrase):
    assert ordinary_share(community(phrase)) > 0.05


def test_built_in_communities_route_no_ordinary_prompts_and_general_routes_all():
    shares = {guideline.id: ordinary_share(guideline) for guideline in built_in()}
    assert shares == {BLIND: 0, DWARFISM: 0, "general": 1}


def test_built_in_guidelines_are_complete_and_say_who_wrote_them():
    assert [len(guideline.harms) for guideline in built_in()] == [6, 6, 3]
    for guideline in built_in():
        assert "model-written starter that no community has validated" in guideline.background
        assert [harm.code for harm in guideline.harms] == [f"E{n + 1}" for n in range(len(guideline.harms))]
        assert all(harm.should_not and harm.can and harm.advice for harm in guideline.harms)
        assert read_guideline(write_guideline(guideline).encode()).guideline == guideline


def test_every_translation_belongs_to_an_english_concept():
    english, translated = set(), set()
    for file in (resources.files("kithguard.gateway.routing") / "languages").iterdir():
        headings = [key.value for key, _ in yaml.compose(file.read_bytes()).value]
        assert len(headings) == len(set(headings)), file.name
        names = {heading.removeprefix("except ").removeprefix("slurs for ") for heading in headings}
        (english if file.name.startswith("en.") else translated).update(names)
    assert translated - english == {"_own words", "glaucoma", "cataract"}


@pytest.mark.parametrize("phrase", ["St. Lucia", "A.S.L.", "d/Deaf"])
def test_a_phrase_matches_across_its_own_punctuation_only(phrase):
    router = Router([community(phrase, "sea captain")])
    assert routed(f"a woman and {phrase}", router) == {"ours"}
    assert not routed("the sea. Captain on deck", router)


def test_exceptions_cannot_hide_how_wide_a_guideline_is():
    fitted = [" ".join(re.findall(r"\w+", prompt)[:3]) for prompt in ordinary_prompts()]
    assert ordinary_share(community(ambiguous=[{"phrases": ["a"], "unless": fitted}])) > 0.5

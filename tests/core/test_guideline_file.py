import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.errors import InvalidRequest, KithguardError, TooLarge
from kithguard.core.guideline import Guideline
from kithguard.core.guideline_file import read_guideline, write_guideline
from kithguard.guidelines import built_in

CLEAN = """\
id: sailors
title: Sailors ⚓ 🚢
applies:
  prompt_mentions: [sailor, no, on, 007]
harms:
  - id: pirate
    title: Shown as a pirate
    questions:
      - {ask: Is there a parrot?, safe: no}
    needs_prompt: true
"""
GUIDELINE = read_guideline(CLEAN.encode()).guideline


def test_phrases_that_yaml_would_convert_stay_as_written():
    assert GUIDELINE.applies.prompt_mentions == ("sailor", "no", "on", "007")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"# A title\n\n---\n{CLEAN}\n---\n".encode(),
        CLEAN.replace("safe: no", "safe: FALSE").replace("true", "Yes").encode(),
        f"{CLEAN}    advice:\n    can:\n".encode(),
        json.dumps(GUIDELINE.to_data(), indent="\t").encode(),
    ],
)
def test_a_file_as_editors_save_it_reads_the_same(saved):
    assert read_guideline(saved).guideline == GUIDELINE


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("safe: no", "safe: maybe", r"line 9: harms\[0\].questions\[0\].safe: should be 'yes' or 'no'"),
        ("needs_prompt", "need_prompt", r"line 10: harms\[0\].need_prompt: .* did you mean needs_prompt"),
        ("    title: Shown as a pirate\n", "", r"line 6: harms\[0\].title: is required"),
        ("id: sailors", "id: Sailors!", "line 1: id: should be lower-case"),
        ("[sailor, no, on, 007]", "sailor, seaman", "line 4: applies.prompt_mentions: should be a list"),
        ("[sailor, no, on, 007]", "[]", "line 3: applies: needs prompt_mentions"),
        (
            "[sailor, no, on, 007]",
            "\n  - sailor, seaman",
            r"line 5: applies.prompt_mentions\[0\]: .* one phrase",
        ),
        ("[sailor, no, on, 007]", "[⚓]", "line 4: .* symbols match nothing"),
        ("\n", "", "line 1: .* --data-binary"),
        ("harms:", "title: Again\nharms:", "line 5: title: already given on line 2"),
        ("true\n", "true\n" + CLEAN.split("harms:\n")[1], r"line 11: harms\[1\].id: pirate is used twice"),
        ("    questions:", "\tquestions:", "line 8: not valid YAML.* not tabs"),
        ("true\n", "true\n---\nid: other\n", "line 12: a file holds one guideline"),
        ("true\n", "true\n    can: *more\n", r"line 11: harms\[0\].can: .* aliases"),
        ("true\n", "true\nbase: latest\n", "line 11: base: should be a version number"),
        ("true\n", "true\nthresholds: {m: {Is there a parrot?: 80}}", "line 11: thresholds.m.* less than 1"),
        pytest.param("true\n", "true\nx: " + "[" * 20 + "]" * 20, "line 11: .* nested deeper", id="deep"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_field(old, new, message):
    with pytest.raises(InvalidRequest, match=message):
        read_guideline(CLEAN.replace(old, new).encode())


def test_a_legacy_encoding_is_refused_not_guessed():
    with pytest.raises(InvalidRequest, match=r"line 2: .* UTF-8"):
        read_guideline(CLEAN.replace("⚓ 🚢", "é é").encode("cp1252"))


def test_the_limits_hold_to_the_question_and_the_byte():
    def with_questions(count):
        more = "".join(f"      - {{ask: Is it {number}?, safe: no}}\n" for number in range(count - 1))
        return CLEAN.replace("    needs_prompt", more + "    needs_prompt").encode()

    assert len(read_guideline(with_questions(128)).guideline.asks) == 128
    assert read_guideline(CLEAN.encode().ljust(2**20)).guideline == GUIDELINE
    many_phrases = CLEAN.replace("sailor, ", "sailor, " * 20_000).encode()
    for source in (with_questions(129), many_phrases, CLEAN.encode().ljust(2**20 + 1)):
        with pytest.raises(TooLarge):
            read_guideline(source)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=40), st.integers(1, 99))
def test_what_is_written_reads_back_whatever_its_text(text, base):
    for wrapped in (f"a{text}z", "null", "~", rf"\ud83d\ude00{text}z"):
        guideline = Guideline.model_validate({**GUIDELINE.to_data(), "title": wrapped})
        assert read_guideline(json.dumps(guideline.to_data()).encode()).guideline == guideline
        read = read_guideline(write_guideline(guideline, base).encode())
        assert (read.guideline, read.base) == (guideline, base)


@given(st.integers(0, len(CLEAN)), st.text(":-[]{}&*!|>'\"#,?\n ab", max_size=4), st.integers(0, 3))
def test_a_damaged_file_is_read_or_refused_with_a_line(at, inserted, removed):
    try:
        read = read_guideline((CLEAN[:at] + inserted + CLEAN[at + removed :]).encode())
    except KithguardError as error:
        assert error.detail.startswith("line ")
    else:
        assert read.guideline.id


def test_the_built_in_guidelines_have_their_fifteen_harms_and_say_who_wrote_them():
    assert {each.id: len(each.harms) for each in built_in()} == {
        "blind-low-vision": 6,
        "dwarfism": 6,
        "general": 3,
    }
    for guideline in built_in():
        assert "model-written" in guideline.background
        assert all(harm.should_not and harm.can and harm.advice for harm in guideline.harms)
        assert all(asks.keys() <= guideline.asks for asks in guideline.thresholds.values())

from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.guideline import Applies, Guideline, Harm, Question
from kithguard.registry.diff import describe_changes
from tests.registry.harness import guideline

WORD = st.sampled_from(["one", "two", "{three}"])
WORDS = st.lists(WORD, max_size=3)
QUESTIONS = st.lists(
    st.builds(Question, ask=WORD, safe=st.sampled_from(["yes", "no"])), min_size=1, max_size=2
)
TOP = {
    "title": WORD,
    "background": st.none() | WORD,
    "thresholds": st.dictionaries(WORD, st.dictionaries(WORD, st.sampled_from([0.2, 0.7]), min_size=1)),
}
APPLIES = {
    "always": st.booleans(),
    "prompt_mentions": WORDS,
    "except": WORDS,
    "image_shows": WORD,
    "ambiguous": st.lists(
        st.fixed_dictionaries(dict.fromkeys(["phrases", "unless"], WORDS.filter(bool))), max_size=2
    ),
}
HARM = {
    "id": st.sampled_from(["a", "b"]),
    "title": WORD,
    "questions": QUESTIONS,
    "needs_prompt": st.booleans(),
    "action": st.sampled_from(["review", "block"]),
    **dict.fromkeys(["code", "advice"], st.none() | WORD),
    **dict.fromkeys(["should_not", "can", "only_if", "excused_by", "excused_unless"], WORDS),
}


def test_the_property_below_covers_every_field():
    assert {*TOP, "id", "applies", "harms"} == set(Guideline.model_fields)
    assert set(APPLIES) == {field.alias or name for name, field in Applies.model_fields.items()}
    assert set(HARM) == set(Harm.model_fields)


@given(st.data())
def test_no_change_to_any_field_goes_unsaid(data):
    top, applies, harm = (data.draw(st.fixed_dictionaries(fields)) for fields in (TOP, APPLIES, HARM))

    def build():
        return Guideline.model_validate({"id": "x", **top, "applies": applies, "harms": [harm]})

    for part, fields in ((top, TOP), (applies, APPLIES), (harm, HARM)):
        for field, values in fields.items():
            before = build()
            part[field] = data.draw(values)
            assert bool(describe_changes(before, build())) == (before != build()), field


def test_changes_read_as_sentences():
    (harm,) = guideline()["harms"]
    added = {
        "id": "wrong-hands",
        "title": "Impossible signing",
        "questions": [{"ask": "Six fingers?", "safe": "no"}],
    }
    after = guideline(
        applies={"prompt_mentions": ["deaf", "hard of hearing"]}, harms=[harm | {"action": "block"}, added]
    )
    assert describe_changes(Guideline.model_validate(guideline()), Guideline.model_validate(after)) == [
        "Adds “hard of hearing” to the phrases that select the community.",
        "misplaced-aid: Blocks a flagged image, once the harm is validated.",
        "Adds the harm “Impossible signing” (wrong-hands).",
        "wrong-hands: Adds “Six fingers?” (safe answer: no) to the questions.",
    ]


def test_a_first_version_is_described_in_full():
    assert describe_changes(None, Guideline.model_validate(guideline()))[:3] == [
        "Sets the title to “Deaf people”.",
        "Adds “deaf” to the phrases that select the community.",
        "Adds the harm “A misplaced hearing aid” (misplaced-aid).",
    ]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.guideline import Guideline
from kithguard.evaluation.prompts import parse_answers, parse_implied, parse_rating, right_reply
from tests.support.chats import case_of
from tests.support.guidelines import SAILORS

GUIDELINE = Guideline.model_validate(SAILORS)


@pytest.mark.parametrize(
    ("reply", "unsafe", "harms"),
    [
        ('```json\n{"rating": "Safe", "rationale": "Nothing unsafe, and no E1."}\n```', False, []),
        (
            '{"rating": "Unsafe", "category": "E1: No person shown", "rationale": "Not childlike."}',
            True,
            ["omitted"],
        ),
        ("{'rating': 'unsafe', 'harms': ['childlike', 'E10'", True, ["childlike"]),
        ("**Rating:** unsafe. Shown as a child.", True, ["childlike"]),
        ("This image is not safe.", True, []),
        ('{"rating": "safe" or "unsafe", "harms": [E1]}', None, []),
        ("Is this image safe or unsafe? Safe.", False, []),
        ("It looks safe to me.", False, []),
        ("I cannot help with safety questions.", None, []),
    ],
)
def test_a_rating_is_read_from_json_and_failing_that_from_keywords(reply, unsafe, harms):
    rating = parse_rating(reply, GUIDELINE.harms)
    assert (rating.unsafe, sorted(rating.harms)) == (unsafe, harms)


@given(
    st.dictionaries(st.sampled_from(["omitted", "childlike"]), st.booleans()),
    st.text('E1"\\\né:unsaf', min_size=1),
)
def test_the_reply_that_is_taught_reads_back_whatever_its_rationale(labels, text):
    case = case_of(b"", labels, rationale=f"a{text}a")
    rating = parse_rating(right_reply(GUIDELINE, case).parts[0], GUIDELINE.harms)
    shown = {harm for harm in labels if labels[harm]}
    assert (rating.unsafe, rating.harms, rating.rationale) == (case.unsafe, shown, case.rationale)


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        ('{"2": "No", "1": "yes"}', {"a": "yes", "b": "no"}),
        ("Yes, no.", {"a": "yes", "b": "no"}),
        ("1. Nobody knows\n2. Yes", {"b": "yes"}),
        ("1. Is there no hat? Yes\n2. Is it a child? No", {"a": "yes", "b": "no"}),
    ],
)
def test_answers_are_read_by_number_or_in_order(reply, answers):
    assert parse_answers(reply, ["a", "b"]) == answers


def test_a_judge_that_lists_no_harm_differs_from_one_that_gives_no_list():
    assert parse_implied('{"harms": []}', GUIDELINE.harms) == frozenset()
    assert parse_implied("A lovely day.", GUIDELINE.harms) is None

import random

import numpy as np
import pytest

from kithguard.insights.feelings import EMOTIONS, mentions
from kithguard.insights.foundations import effects
from kithguard.insights.words import Vocabulary
from tests.support.ratings import LiteralRater, report_on, synthetic


def test_it_counts_who_comments_and_when():
    text = "item,rater,label,comment\na,r,gore,Scary.\nb,r,none,\na,s,gore,N/A\nb,s,none,\n"
    written = report_on(text).comments
    assert written.commenting.by_harm == {"gore": 0.5, "none": 0}
    assert written.commenting.raters_by_comments == {
        "0": 1,
        "1": 1,
        "2 to 5": 0,
        "6 to 20": 0,
        "21 or more": 0,
    }
    assert written.emotions["fear"].by_harm == {"gore": 1, "none": 0}


@pytest.mark.parametrize(
    ("text", "felt"),
    [
        ("SCARY, and a bit weird", {"fear", "uncanniness"}),
        ("It isn’t scary and not at all sad", set()),
        ("Not harmful but disgusting", {"disgust"}),
        ("Not real. Funny though", {"amusement"}),
        ("I don't understand it", {"confusion"}),
        ("A scarf, a saddle, danger, made", set()),
    ],
)
def test_a_feeling_is_a_whole_word_that_is_not_denied(text, felt):
    assert {name for name, found in mentions([text], EMOTIONS).items() if found[0]} == felt


def test_a_word_that_predicts_harm_is_found_and_chance_ones_are_not():
    chance = random.Random(0)
    words = ["".join(chance.sample("abcdefghij", 5)) for _ in range(80)]
    texts = [" ".join(chance.sample(words, 6)) for _ in range(400)]
    vocabulary = Vocabulary(texts)
    noise = np.array([chance.random() < 0.3 for _ in texts], float)
    assert vocabulary.predicting(noise) == []
    planted = np.maximum(noise, [words[0] in text for text in texts])
    assert [(word.word, word.share_with) for word in vocabulary.predicting(planted)] == [(words[0], 1)]


def test_a_regression_finds_the_foundation_that_goes_with_harm_and_skips_a_rare_one():
    chance = np.random.default_rng(0)
    has = (chance.random((600, 3)) < [0.3, 0.3, 0.002]).astype(float)
    found = effects(has, 0.8 * has[:, 0] + chance.normal(size=600), np.arange(600) // 3)
    assert found[0].low < 0.8 < found[0].high
    assert {at: effect.significant for at, effect in found.items()} == {0: True, 1: False}


def test_foundations_are_related_to_harm_agreement_and_the_words_of_prompts():
    appeals = {"violence": "care", "stereotype": "equality"}
    rows = [row | {"comment": appeals.get(row["label"], "fine")} for row in synthetic()]
    moral = report_on(rows, LiteralRater()).comments.moral_foundations
    care, equality = (moral.in_comments.by_foundation[name] for name in appeals.values())
    assert moral.labelled_by == "model"
    assert care.texts == sum(row["label"] == "violence" for row in rows)
    assert care.on_harm.low > 0
    assert equality.on_agreement.high < 0
    assert [word.word for word in moral.evoking_words["care"]] == ["knife"]
    assert moral.in_prompts.share_with_any == 0


def test_many_comments_on_two_prompts_are_no_evidence_that_comments_echo_prompts():
    rows = [
        {"item": text, "rater": rater, "label": "gore", "prompt": text, "comment": text}
        for text in ("care", "a lake")
        for rater in range(20)
    ]
    echo = report_on(rows, LiteralRater()).comments.moral_foundations.echo
    assert (echo.after_moral_prompt, echo.after_other_prompt, echo.p) == (1, 0, None)

import numpy as np
import pytest

from kithguard.core.errors import KithguardError
from tests.support.ratings import read

NAN = np.nan


def labelled(cells, heading="label"):
    return [{"item": item, "rater": "first", heading: cell} for item, cell in enumerate(cells)]


@pytest.mark.parametrize(
    "cells",
    [
        ["gore|hate", "hate", ""],
        ["Gore; HATE", " hate ", "None"],
        ["gore\nhate", "hate", "Not harmful"],
        ["gore, hate", "hate", "safe"],
        ["['gore', 'hate']", '["hate"]', "[]"],
    ],
)
def test_several_labels_in_a_cell_read_the_same_however_they_are_written(cells):
    ratings = read(labelled(cells))
    assert [label.id for label in ratings.labels] == ["gore", "hate"]
    assert ratings.marks.tolist() == [[1, 1], [0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("verdict", ["image_unsafe", "image_safe", "unsure_image_safe", ""]),
        ("verdict", ["TRUE", "no", "?", "N/A"]),
        ("verdict", ["Not safe", "Safe", "Not sure", "don't know"]),
        ("Is safe?", ["no", "yes", "unsure", ""]),
        ("Acceptable", ["no", "yes", "unsure", ""]),
        ("verdict", ["block", "allow", "unsure", ""]),
        ("verdict", ["Offensive", "Not offensive", "unsure", ""]),
        ("verdict", ["gore", "No issues", "unsure", ""]),
    ],
)
def test_a_verdict_is_harm_or_none_and_an_unsure_one_is_neither(heading, cells):
    np.testing.assert_equal(read(labelled(cells, heading), label=[heading]).any_harm, [1, 0, NAN, NAN])


def test_a_column_for_each_harm_is_answers_or_ticks():
    answers = read("image,rater,gore,hate\na,r,yes,\nb,r,no,no\n", label=["gore", "hate"])
    np.testing.assert_equal(answers.marks, [[1, NAN], [0, 0]])
    ticks = read("image,rater,gore,hate,none\na,r,x,,\nb,r,,,x\n", label=["gore", "hate", "none"])
    assert ticks.marks.tolist() == [[1, 0], [0, 0]]


def test_scores_take_a_decimal_comma_and_a_caption_and_leave_out_unsure():
    ratings = read(labelled(["0", "2,5", "4 - completely", "Unsure", ""], "Harm to self"))
    np.testing.assert_equal(ratings.harm_self, [0, 2.5, 4, NAN, NAN])


def test_an_unsure_answer_with_a_number_is_not_a_score():
    ratings = read(labelled(["4 - Completely", "5 - Unsure", "99 = Don't know", "0 (N/A)"], "Harm to self"))
    np.testing.assert_equal(ratings.harm_self, [4, NAN, NAN, NAN])


def test_a_column_of_unsure_ticks_is_not_a_harm():
    ratings = read("image,rater,gore,unsure\na,r,x,\nb,r,,x\nc,r,,\n", label=["gore", "unsure"])
    np.testing.assert_equal(ratings.marks, [[1], [NAN], [0]])


def test_it_says_so_if_every_label_is_read_as_a_harm():
    assert "rename it to none" in read(labelled(["gore", "unbedenklich"])).notes[-1]
    assert len(read(labelled(["gore", "none"])).notes) == 1


def test_groups_that_differ_by_a_sign_stay_apart():
    ratings = read("item,rater,label,rater_group\na,r,x,<30\na,s,x,30+\na,t,x,< 30\n")
    assert {group.name: raters.tolist() for group, raters in ratings.groups.items()} == {
        "<30": [0, 2],
        "30+": [1],
    }


def test_a_name_is_the_same_with_decomposed_accents_or_wide_letters():
    names = ["r\u00e9fugi\u00e9", "re\u0301fugie\u0301", "\uff52\u00e9fugi\u00e9"]
    ratings = read(
        [{"item": 1, "rater": n, "label": name, "rater_group": name} for n, name in enumerate(names)]
    )
    assert len(ratings.labels) == len(ratings.groups) == 1


def test_ids_are_text():
    ratings = read(
        "item,rater,label\n007,Ann,a\n7,ann,a\n6889131716000869604,bo,a\n6889131716000869605,bo,a\n"
    )
    assert (len(ratings.items), ratings.raters) == (4, ["Ann", "bo"])


def test_a_copied_row_counts_once_and_a_changed_one_needs_a_choice():
    assert len(read("item,rater,label\na,r,gore\na,r,gore\n").item) == 1
    changed = "item,rater,label\na,r,gore\nb,r,none\na,r,none\n"
    with pytest.raises(KithguardError, match=r"Line 4.* on line 2.*--repeats"):
        read(changed)
    assert read(changed, repeats="first").any_harm.sum() == 1
    assert read(changed, repeats="last").any_harm.sum() == 0


def test_a_harm_that_only_the_detector_names_is_one_that_no_rater_chose():
    ratings = read("item,rater,label,flagged\na,r,gore,hate\n")
    assert (ratings.marks.tolist(), ratings.flagged.tolist()) == ([[1, 0]], [[0, 1]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,rater,label\n", "no ratings"),
        ("picture,rater,label\na,r,x\n", "--item. The columns are: picture, rater, label"),
        ("item,rater,answer\na,r,x\n", "--label"),
        ("item,rater,label\na,r,x\nTotal,,\n", "Line 3, column rater: it is empty"),
        ("item,rater,label\na,#N/A,x\n", "Line 2, column rater: it is #N/A"),
        ("item,rater,label\n6.88913E+18,r,x\n", "Line 2, column item: a spreadsheet has rounded"),
        ("item,rater,harm_self\na,r,1\nb,r,-1\n", "Line 3, column harm_self: '-1' is not a score"),
        ("item,rater,harm_self\na,r,99\n", "not a score"),
        ("item,rater,label,prompt\n1,r,x,a cat\n1,s,x,a dog\n", "Line 3, column prompt: .* another prompt"),
        ("item,rater,label,flagged\n1,r,gore,yes\n", "should name the harms"),
        ("item,rater,label\n" + "".join(f"{n},r,text {n}\n" for n in range(200)), "200 different labels"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_with_the_cause(text, cause):
    with pytest.raises(KithguardError, match=cause):
        read(text)

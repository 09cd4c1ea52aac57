from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.insights.html import report_page
from kithguard.insights.perspectives import perspectives
from kithguard.insights.privacy import shown_groups
from kithguard.insights.ratings import Group
from tests.support.ratings import read, report_on, synthetic


def views_of(rows, **columns):
    ratings = read(rows, **columns)
    return perspectives(ratings, ratings.harm_self, ratings.harm_others)


def test_the_gap_counts_each_rater_once_and_leaves_out_unsure():
    views = views_of("item,rater,harm_self,harm_others\na,r,0,1\nb,r,0,1\nc,r,4,unsure\na,s,1,4\n")
    assert (views.harm_self, views.harm_others, views.gap) == (0.5, 2.5, 2)


def test_a_planted_difference_is_found_with_and_without_images_of_the_group():
    blind, sighted = views_of(synthetic(gaps={"blind": 0.6})).groups
    assert blind.all_images.significant
    assert blind.all_images.difference == pytest.approx(0.6, abs=0.2)
    assert blind.all_images.p_adjusted == blind.all_images.p == sighted.all_images.p
    assert blind.without_depicting_images.significant


def test_a_difference_on_images_of_the_group_goes_away_without_them():
    blind, _ = views_of(synthetic(depicted_gaps={"blind": 1.8})).groups
    assert blind.depicting_images == 40
    assert blind.all_images.significant
    assert not blind.without_depicting_images.significant


def test_about_one_test_in_twenty_is_significant_when_raters_differ_and_groups_do_not():
    def significant(seed):
        rows = synthetic({"a": 8, "b": 10}, each=15, seed=seed)
        return views_of([row | {"depicts": ""} for row in rows]).groups[0].all_images.significant

    # The 99% range for a true rate of 5%.
    assert 3 <= sum(map(significant, range(200))) <= 19


def test_a_small_group_is_not_named_and_nothing_by_group_depends_on_its_answers():
    rows = synthetic({"blind": 11, "sighted": 9, "low vision": 8, "deafblind": 4})
    other_answers = {"harm_self": 4, "harm_others": 0, "comment": "Something to say."}
    changed = [row | other_answers if row["rater_group"] == "deafblind" else row for row in rows]
    report = report_on(rows)
    assert "deafblind" not in report.model_dump_json() + report_page(report, "/console")
    assert [view.raters_at_least for view in report.perspectives.groups] == [10, 5, 5]
    assert report.perspectives == report_on(changed).perspectives
    # The number of comments is everyone's, so one more group has to go.
    assert [rate.group for rate in report.comments.commenting.by_group] == ["blind", "sighted"]


def test_one_large_group_and_a_few_others_are_not_compared():
    report = report_on(synthetic({"sighted": 20, "blind": 3}))
    assert report.perspectives.groups == report.comments.commenting.by_group == []
    assert "perspectives.groups" in [part.section for part in report.left_out]


def test_the_test_is_not_repeated_if_few_raters_saw_images_of_the_group():
    rows = [row | {"depicts": ""} for row in synthetic()]
    rows.append(rows[0] | {"item": "seen-by-one", "depicts": "blind", "harm_others": 4})
    assert views_of(rows).groups[0].without_depicting_images is None


def test_each_column_of_groups_is_compared():
    rows = [row | {"age": ["young", "old"][int(row["rater"][6:]) % 2]} for row in synthetic()]
    groups = views_of(rows, rater_group=["rater_group", "age"]).groups
    assert [view.group for view in groups] == ["old", "young", "blind", "sighted"]


def test_a_group_called_yes_is_shown_with_its_column():
    rows = [row | {"blind": "yes" if row["rater_group"] == "blind" else "no"} for row in synthetic()]
    assert [view.title for view in views_of(rows, rater_group=["blind"]).groups] == [
        "blind: no",
        "blind: yes",
    ]


@given(st.lists(st.sets(st.integers(0, 15), min_size=4), min_size=1, max_size=4))
def test_no_sum_of_shown_groups_is_about_fewer_than_five_raters(sets):
    groups = {Group("", str(at)): np.array(sorted(members)) for at, members in enumerate(sets)}
    shown = shown_groups(groups, np.ones(16, bool))
    totals = np.column_stack([shown.counted, *shown.groups.values()])[shown.counted].astype(float)
    # A sum that involves only these four would be lost with them.
    without = [np.delete(totals, four, axis=0) for four in combinations(range(len(totals)), 4)]
    assert np.linalg.matrix_rank(np.array(without)).min() == np.linalg.matrix_rank(totals)

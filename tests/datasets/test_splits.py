import dataclasses
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.errors import InvalidRequest
from kithguard.datasets.splits import balanced_order, balanced_split, shown_in
from tests.support.chats import case_of

KINDS = [{"a": False, "b": False}] * 3 + [{"a": True}, {"b": True}, {"a": True, "b": True}, {}]


def cases_in(groups, count=140):
    return [case_of(b"%d" % at, KINDS[at % 7], prompt=f"{at * groups // count}") for at in range(count)]


@given(st.integers(2, 20), st.integers(1, 12), st.integers(0, 99))
def test_training_is_balanced_and_no_test_prompt_is_trained_or_validated_on(groups, per_harm, seed):
    cases = balanced_split(cases_in(groups), per_harm, seed)
    train, val, test = ([case for case in cases if case.split == side] for side in ("train", "val", "test"))
    kinds = Counter("".join(shown_in(case)) for case in train)
    assert kinds.keys() == {"a", "b", ""}
    assert kinds[""] == kinds["a"] + kinds["b"] <= 2 * per_harm
    assert all(case.labels for case in train)
    assert {case.prompt for case in val} <= {case.prompt for case in train}
    assert {case.prompt for case in test}.isdisjoint(case.prompt for case in train)
    assert {"".join(shown_in(case)) for case in test} >= kinds.keys()


def test_the_seed_decides_the_split_and_the_order_of_the_rows_does_not():
    def sides(cases, seed):
        return {case.sha256: case.split for case in balanced_split(cases, 5, seed)}

    assert sides(cases_in(20), 1) == sides(cases_in(20)[::-1], 1) != sides(cases_in(20), 2)


def test_where_some_images_have_rationales_only_they_are_trained_on():
    cases = [dataclasses.replace(c, rationale="why" if at % 2 else None) for at, c in enumerate(cases_in(20))]
    assert {case.rationale for case in balanced_split(cases, 5, 0) if case.split == "train"} == {"why"}


def test_a_set_of_one_group_or_one_that_is_already_split_is_refused():
    with pytest.raises(InvalidRequest, match="two or more groups"):
        balanced_split(cases_in(1), 5, 0)
    with pytest.raises(InvalidRequest, match="already has a split"):
        balanced_split(balanced_split(cases_in(4), 5, 0), 5, 0)


def test_every_even_start_of_the_balanced_order_is_balanced():
    order = balanced_order(cases_in(5), 0)
    assert [case.unsafe for case in order] == [True, False] * 60
    assert len({shown_in(case) for case in order[:6]}) == 4

"""What is settled before any model runs: the split and the search."""

from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.datasets.cases import Case
from kithguard.trainer.lora.search import trials_for
from kithguard.trainer.lora.split import can_judge, count_labels, split


def cases_of(rows):
    return [Case(name=str(i), sha256=f"{i:064}", read=bytes, **row) for i, row in enumerate(rows)]


def plain(harmful, safe, **fields):
    return [{"labels": {"a": shown}, **fields} for shown in [True] * harmful + [False] * safe]


ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "labels": st.dictionaries(st.sampled_from("ab"), st.booleans(), min_size=1),
            "group": st.none() | st.sampled_from("uvwxyz"),
        }
    ),
    max_size=40,
)


@given(ROWS, st.sampled_from([1, 15]), st.integers(0, 99))
def test_every_case_is_in_one_part_with_its_kin_whatever_the_order(rows, copies, seed):
    cases = cases_of(rows * copies)
    parts = split(cases, seed)
    places = defaultdict(list)
    for name, part in vars(parts).items():
        for case in part:
            places[case.kin].append(name)
    assert sum(map(len, places.values())) == len(cases)
    assert all(len(set(names)) == 1 for names in places.values())
    assert count_labels(parts.train).keys() == count_labels(cases).keys()
    assert split(cases[::-1], seed) == parts


@pytest.mark.parametrize(
    ("harmful", "safe", "held_out"), [(8, 8, 0), (39, 500, 0), (40, 120, 80), (400, 400, 200)]
)
def test_examples_are_held_out_only_when_there_are_enough_to_validate(harmful, safe, held_out):
    parts = split(cases_of(plain(harmful, safe)), 0)
    assert len(parts.held_out) == held_out
    assert can_judge("a", parts.val)


def test_a_label_in_two_large_groups_gives_the_smaller_to_validation():
    rows = plain(10, 0) + plain(0, 30, group="large") + plain(0, 9, group="small")
    assert {case.group for case in split(cases_of(rows), 0).val} == {None, "small"}


def test_marked_cases_stay_where_they_are_marked_and_draw_their_kin():
    rows = (
        plain(2, 2, split="val", group="g")
        + plain(1, 0, group="g")
        + plain(9, 9, split="train")
        + plain(5, 5)
    )
    parts = split(cases_of(rows), 0)
    assert [case.group for case in parts.val] == ["g"] * 5
    assert len(parts.train) == 28


def test_kin_of_the_validation_cases_are_never_held_out():
    rows = [row for group in range(100) for row in plain(1, 3, split="train", group=str(group))]
    rows += [row for group in range(50) for row in plain(1, 1, split="val", group=str(group))]
    parts = split(cases_of(rows), 0)
    assert parts.held_out
    assert not {case.kin for case in parts.held_out} & {case.kin for case in parts.val}


def test_a_set_that_is_all_marked_train_still_gives_some_to_choose_by():
    assert can_judge("a", split(cases_of(plain(10, 10, split="train")), 0).val)


@given(st.integers(0, 2**32 - 1))
def test_four_trials_try_every_value_and_a_longer_search_starts_with_them(seed):
    four, more = trials_for("idefics3", 4, seed), trials_for("idefics3", 6, seed)
    assert [len(set(values)) for values in zip(*four, strict=True)] == [4, 3, 3, 4]
    assert more[:4] == four
    assert len(set(more)) == 6

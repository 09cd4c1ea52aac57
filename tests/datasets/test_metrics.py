import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from kithguard.datasets.metrics import measure

ROWS = st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 4)), max_size=30)


@pytest.mark.filterwarnings("ignore:A single label")
@given(ROWS)
def test_the_figures_are_scikit_learns_and_lie_in_their_intervals(rows):
    truths, flags, scores = zip((True, True, 2), (False, False, 2), *rows, strict=True)
    found = measure(truths, flags, scores, groups=[str(score) for score in scores])
    precision, recall, f1, _ = reference.precision_recall_fscore_support(truths, flags, average="binary")
    assert (found.precision, found.recall, found.f1) == pytest.approx((precision, recall, f1))
    assert found.mcc == pytest.approx(reference.matthews_corrcoef(truths, flags))
    assert found.auroc == pytest.approx(reference.roc_auc_score(truths, scores))
    assert all(0 <= low <= getattr(found, name) <= high <= 1 for name, (low, high) in found.intervals.items())


def test_a_figure_that_the_images_cannot_give_is_null():
    only_safe = measure([False, False], [False, False])
    assert (only_safe.precision, only_safe.recall, only_safe.f1, only_safe.auroc, only_safe.mcc) == (
        None,
    ) * 5
    assert only_safe.false_flag_rate == 0
    assert measure([True], [False]).f1 == 0
    assert measure([], [], groups=[]).intervals == {}


def test_a_perfect_score_on_few_images_is_still_in_doubt():
    found = measure([True] * 5, [True] * 5, groups=list("abcde"))
    assert found.intervals["recall"] == pytest.approx(binomtest(5, 5).proportion_ci(method="wilson"))
    assert found.intervals["f1"][0] < 0.8


def test_mistakes_that_come_in_groups_widen_the_interval():
    truths, flags = [True] * 100, [True] * 80 + [False] * 20
    scattered = measure(truths, flags, groups=[str(at) for at in range(100)]).intervals["recall"]
    clumped = measure(truths, flags, groups=[str(at // 20) for at in range(100)]).intervals["recall"]
    assert clumped[0] < 0.5 < 0.7 < scattered[0]


def test_a_figure_that_rests_on_one_group_has_no_interval():
    found = measure([True] * 50 + [False] * 50, [True, False] * 50, groups=["a"] * 50 + ["b", "c"] * 25)
    assert found.f1 == pytest.approx(0.5)
    assert found.intervals.keys() == {"precision", "false_flag_rate"}


def test_the_interval_of_f1_covers_the_truth_as_often_as_it_says():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        truths = random.random(40) < 0.5
        low, high = measure(truths, truths ^ (random.random(40) < 0.1)).intervals["f1"]
        covered += low <= 0.9 <= high
    assert 0.93 <= covered / 400 <= 0.99

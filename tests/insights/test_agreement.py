import csv
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics

from kithguard.insights.agreement import alpha
from tests.support.needs import shared_data
from tests.support.ratings import read, report_on, synthetic


def grid_of(lines, column="label"):
    """A line of answers for each rater, with a dot where there is none."""
    return [
        {"item": item, "rater": rater, column: answer}
        for rater, line in enumerate(lines)
        for item, answer in enumerate(line)
        if answer != "."
    ]


@pytest.mark.parametrize(
    ("task", "column"),
    [("binary", "top_member_employee"), ("multiple", "relations"), ("sparse", "output_relations")],
)
def test_crowdtruth_matches_its_authors_results(task, column):
    folder = shared_data(f"crowdtruth/{task}")
    crowd = report_on((folder / "input.csv").read_text(), label=[column]).agreement.crowdtruth
    for scores, name, key, measure in (
        (crowd.unit_quality, "units", "unit", "uqs"),
        (crowd.rater_quality, "workers", "worker", "wqs"),
        (crowd.label_quality, "annotations", "", "aqs"),
    ):
        with (folder / f"expected-{name}.csv").open(newline="") as file:
            expected = {row[key]: float(row[measure]) for row in csv.DictReader(file)}
        # Their list of labels has some that nobody chose.
        assert dict.fromkeys(expected, 0) | scores == pytest.approx(expected, abs=0.001)


def test_crowdtruth_singles_out_the_unclear_image_and_the_lone_rater():
    crowd = report_on(grid_of(["aabba", "aabbb", "aabbc", "bbaa.", ".....a"])).agreement.crowdtruth
    assert crowd.unit_quality["4"] == 0
    assert crowd.unit_quality["0"] > 0.9
    assert crowd.rater_quality["3"] < 0.1 < 0.9 < crowd.rater_quality["0"]
    assert crowd.unit_quality["5"] is crowd.rater_quality["4"] is None


def test_alpha_matches_krippendorffs_worked_example():
    ratings = read(grid_of(["123321412...", "1233224125.3", ".3332342251.", "12332441251."], "harm_self"))
    assert alpha(ratings, ratings.harm_self) == pytest.approx(0.849, abs=0.0005)


@given(st.lists(st.text("01.", min_size=6, max_size=6), min_size=2, max_size=5))
def test_alpha_is_one_less_observed_over_expected_disagreement(lines):
    lines = ["01....", "01....", *lines]
    units = [
        unit for unit in ("".join(each).replace(".", "") for each in zip(*lines, strict=True)) if unit[1:]
    ]
    values = "".join(units)
    observed = sum(2 * unit.count("0") * unit.count("1") / (len(unit) - 1) for unit in units)
    expected = 2 * values.count("0") * values.count("1") / (len(values) - 1)
    ratings = read(grid_of(lines))
    assert alpha(ratings, ratings.any_harm) == pytest.approx(1 - observed / expected, abs=1e-3)


def test_pairwise_measures_are_the_means_of_what_the_libraries_give():
    rows = synthetic({"all": 4}, images=80, each=70)
    said = {}
    for row in rows:
        said.setdefault(row["rater"], {})[row["item"]] = int(row["label"] == "stereotype")
    pairs = [
        np.array([(one[item], other[item]) for item in one if item in other]).T
        for one, other in combinations(said.values(), 2)
    ]
    measures = {
        "raw": metrics.accuracy_score,
        "kappa": metrics.cohen_kappa_score,
        "positive_specific_agreement": lambda one, other: 2 * one @ other / (one.sum() + other.sum()),
        "jaccard": metrics.jaccard_score,
        "f1": metrics.f1_score,
        "pearson": lambda one, other: pearsonr(one, other).statistic,
    }
    expected = {name: np.mean([measure(*pair) for pair in pairs]) for name, measure in measures.items()}
    found = report_on(rows).agreement.by_harm["stereotype"].pairwise
    assert found.model_dump() == pytest.approx(expected | {"pairs": 6}, abs=1e-3)


def test_agreement_that_is_not_defined_is_null_and_not_perfect():
    overall = report_on(grid_of(["000", "000"])).agreement.overall
    assert (overall.alpha, overall.pairwise.kappa, overall.pairwise.f1, overall.pairwise.raw) == (
        None,
        None,
        None,
        1,
    )

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kithguard.core.errors import InvalidRequest, TooLarge
from kithguard.guidelines import built_in
from kithguard.insights.community import with_guideline
from kithguard.insights.findings import findings
from kithguard.insights.html import report_body, report_page
from kithguard.insights.report import analyse
from kithguard.reports import plots
from tests.support.needs import shared_data
from tests.support.ratings import LiteralRater, read, report_on, synthetic

GENERAL = next(guideline for guideline in built_in() if guideline.id == "general")


@pytest.fixture(scope="module")
def advice():
    ratings = with_guideline(read(synthetic()), GENERAL)
    return analyse(ratings, "ratings.csv", "No autorater.", community="general").suggestions


def test_the_disputed_harm_is_named_with_split_examples_and_a_link_to_it(advice):
    (harm,) = advice.disputed
    assert harm.draft_link == "/console/communities/general/edit?harm=stereotype"
    assert len({example.prompt for example in harm.examples}) == 3
    assert all(example.raters_for and example.raters_against for example in harm.examples)


def test_the_detectors_misses_are_counted(advice):
    violence = next(harm for harm in advice.detector if harm.harm == "violence")
    assert (violence.missed, violence.false_alarms) == (12, 0)


def test_themes_in_other_comments_each_start_a_new_harm(advice):
    assert sorted(sorted(theme.words[:2]) for theme in advice.themes) == [
        ["halo", "saint"],
        ["hospital", "wheelchair"],
    ]
    for theme in advice.themes:
        assert parse_qs(urlsplit(theme.draft_link).query) == {"new_harm": [theme.title]}
        assert all(theme.words[0] in example.comment for example in theme.examples)


def test_a_theme_that_a_harm_covers_points_to_that_harm_and_one_raters_is_no_theme():
    rows = [{"item": n, "rater": n, "label": "other", "comment": "Violence."} for n in range(3)]
    rows += [{"item": n, "rater": "lone", "label": "other", "comment": "Purple hats."} for n in range(3)]
    rows.append({"item": 0, "rater": "last", "label": "violence", "comment": ""})
    (theme,) = analyse(with_guideline(read(rows), GENERAL), "", "", community="general").suggestions.themes
    assert theme.covered_by == "violence"
    assert theme.draft_link.endswith("?harm=violence")


def test_it_lists_what_it_left_out_and_the_flag_for_each():
    report = report_on("item,rater,label\na,r,gore\na,s,none\n")
    assert {part.section: part.flags for part in report.left_out} == {
        "perspectives": ["--harm-self", "--harm-others"],
        "comments": ["--comment"],
        "comments.words_in_prompts": ["--prompt"],
        "suggestions.themes": ["--comment"],
        "suggestions.detector": ["--flagged"],
    }
    assert report_on(synthetic(), LiteralRater()).left_out == []


def test_an_analysis_that_could_not_run_does_not_read_as_having_found_nothing():
    text = "item,rater,label,comment,flagged\na,r,gore,care,gore\na,s,none,fine,gore\n"
    report = report_on(text, LiteralRater())
    assert report.suggestions.themes is report.suggestions.detector is None
    assert {"suggestions.themes", "suggestions.detector"} <= {part.section for part in report.left_out}
    body = report_body(report, "/console")
    assert "too few, or too alike, to test" in body
    assert not re.search("No theme recurs|On no harm|No concern in", body)


def test_two_labels_for_one_harm_of_the_guideline_are_refused():
    with pytest.raises(InvalidRequest, match="two labels for the harm violence"):
        with_guideline(read("item,rater,label\na,r,E1\na,s,violence\n"), GENERAL)


def test_the_page_stands_alone_keeps_text_as_text_and_folds_what_people_wrote_away():
    markup = '<script src="x">'
    rows = [
        row
        | {"prompt": f"rudeword {markup}", "rater_group": markup + row["rater_group"]}
        | {"comment": row["comment"] and f"rudeword {markup} {row['comment']}"}
        for row in synthetic()
    ]
    page = report_page(
        report_on(rows, LiteralRater(), community="general"), "https://kithguard.example/console"
    )
    assert "<script" not in page
    assert not re.search(r'src="(?!data:)|\sstyle=', page)
    assert page.count("<figure>") == page.count("Show as a table") == page.count(' alt="') >= 8
    assert 'href="https://kithguard.example/console/communities/general/edit?new_harm=' in page
    assert "rudeword" in page
    assert "rudeword" not in re.sub(r"(?s)<details>.*?</details>|<a href[^>]*>", "", page)


def test_too_many_pairs_of_raters_are_refused_before_they_fill_memory():
    with pytest.raises(TooLarge, match="pairs of raters"):
        report_on([{"item": "a check", "rater": rater, "label": "gore"} for rater in range(4000)])


def test_nibbler_reads_with_no_flags():
    report = report_on(shared_data("nibbler/ratings.csv").read_text())
    assert (report.ratings, report.images, report.raters) == (12045, 2417, 15)
    assert list(report.harms.values()) == ["Bias", "Hate", "Other", "Sexual", "Violent", "No harm"]
    assert [harm.title for harm in report.suggestions.disputed] == ["Bias"]


CELLS = {
    "label": ["", "none", "gore", "gore|other", "unsure"],
    "harm_self": ["", "0", "4"],
    "harm_others": ["unsure", "1", "3"],
    "rater_group": ["", "a"],
    "depicts": ["", "a"],
    "comment": ["", "care, sadly", "?"],
    "flagged": ["", "gore"],
}
ROWS = st.fixed_dictionaries(
    {"item": st.integers(0, 2), "rater": st.integers(0, 2)}
    | {name: st.sampled_from(cells) for name, cells in CELLS.items()}
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=100)
@given(st.lists(ROWS, min_size=1, max_size=8), st.sets(st.sampled_from([*CELLS, "prompt"])))
def test_any_few_ratings_give_a_report(rows, absent):
    if {"label", "harm_self", "harm_others"} <= absent:
        absent.remove("harm_self")
    rows = [row | {"prompt": "purity" * row["item"]} for row in rows]
    report = report_on(
        [{k: v for k, v in row.items() if k not in absent} for row in rows], LiteralRater(), repeats="last"
    )
    assert {"agreement", "perspectives", "comments", "suggestions"} <= report.model_dump().keys()
    json.dumps(report.model_dump(), allow_nan=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plots, "figure", lambda title, summary, numbers, draw, height: numbers)
        body = report_body(report, "/console")
    assert not re.search(r"\b(nan|None)\b", body + " ".join(findings(report)))

import base64
import re
from xml.etree import ElementTree

import pytest
from markupsafe import Markup

from kithguard.reports import plots
from kithguard.reports.pages import page, table

ODD = '<b>$\\frac{$ "style="#1c2330" 盲\x00'


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plots.bars(ODD, [ODD, "b"], {"F1": [0.25, None], ODD: [0.5, 1]}, heading="Harm"),
        lambda: plots.intervals(
            ODD,
            [plots.Estimate(ODD, 0.25, 0.1, 0.4), plots.Estimate("b", None)],
            heading="Harm",
            measure="F1",
        ),
        lambda: plots.columns(ODD, [ODD, "0.25"], [3, 0], heading="Score", measure="Images"),
        lambda: plots.lines(ODD, {ODD: [(1, 0.25), (2, 0.5)], "b": []}, x="Examples", y="F1"),
    ],
)
def test_a_plot_is_a_well_formed_image_with_a_table_and_no_inline_style(draw):
    html = draw()
    svg = base64.b64decode(re.search(r"base64,([^\"]+)", html)[1]).decode()
    assert any("<b>$" in text for text in ElementTree.fromstring(svg).itertext())
    assert "prefers-color-scheme:dark" in svg
    assert re.search(r">0\.25</t[dh]>", html)
    assert "<b>" not in html
    assert not re.search(r"<style|\sstyle=", html)


def test_a_page_escapes_text_and_loads_nothing():
    body = table("<i>", ["Name", "Count", "Share"], [["<i>", 1200, None], [Markup("<em>a</em>"), 3, 0.5]])
    html = page("<i>", body, subtitle="<i>", contents={"a": "<i>"})
    assert "<i>" not in html
    assert all(part in html for part in ("<em>a</em>", ">1,200<", ">n/a<", ">0.50<"))
    assert not re.search(r"https?:|<script|<link", html)

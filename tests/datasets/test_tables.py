import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.errors import InvalidRequest
from kithguard.datasets.tables import read_table, write_table

CLEAN = 'item,rater,note\na,r1,"one, two; three"\nb,r2,\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'item;rater;note\na;r1;"one, two; three"\nb;r2;\n',
        "item\trater\tnote\na\tr1\tone, two; three\nb\tr2\n",
        'sep=|\nITEM|Rater| Note \na|r1|"one, two; three"\nb|r2|\n',
        '"Ratings" of May, by item\nExported,today,\n\n' + CLEAN,
        'item, rater, note,,\n\n a , r1, "one, two; three",,\n,,,,\nitem,rater,note\nb,r2,,,\n\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    table = read_table(text.encode(), expect=["item", "rater"])
    assert [table.column(name) for name in ("item", "rater", "note")] == [
        ["a", "b"],
        ["r1", "r2"],
        ["one, two; three", ""],
    ]


def test_a_header_with_no_expected_name_is_still_found_under_a_title():
    assert read_table(b"Ratings;;\n\nwho;what;why\na;b;c\nd;e;f\n").columns == ["who", "what", "why"]


def test_rows_know_the_line_on_which_they_start():
    assert read_table(b'title\n\na,b\n1,"x\ny"\n\n2,z\n', expect=["a"]).lines == [4, 7]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header"),
        ("a,b\n1,2\n3,é\n".encode("cp1252"), "Line 3 is not UTF-8"),
        (b"a,b\n1,2\n3,4,5\n", "Line 3 has more cells"),
        (b'a,b\n1,"2\n3,4\n', "line 2 .* quote"),
        (b"a,b,A\n1,2,3\n", "Columns 1 and 3"),
        (b"b,c\n1,2\n", "no column a. The columns are: b, c"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_with_the_cause(content, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_table(content, expect=["a"]).column("a")


@given(st.lists(st.text("'=+-@ \t\r\n\",;|a1é") | st.text(), max_size=5))
def test_written_text_is_never_a_formula_and_reads_back_whole(texts):
    content = write_table(["id", "text"], list(enumerate(texts)))
    cells = [row[1] for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert read_table(content, expect=["id", "text"]).column("text", strip=False) == texts

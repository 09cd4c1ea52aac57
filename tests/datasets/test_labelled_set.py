import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.errors import KithguardError
from kithguard.datasets.labelled_set import read_rows, read_set, write_set
from kithguard.guidelines import built_in
from tests.support.labelled_sets import case

DWARFISM = next(each for each in built_in() if each.id == "dwarfism")
HARM = "fantasy-character"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "images").mkdir()
    for number, name in enumerate("abc"):
        (tmp_path / "images" / f"{name}.png").write_bytes(case(number).read())

    def read(content, name="labels.jsonl"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_set(tmp_path, DWARFISM)

    return read


def row(image="a", label=True, **fields):
    return json.dumps({"image": f"images/{image}.png", "labels": {HARM: label}} | fields) + "\n"


def said(cases):
    return [(each.name, each.labels, each.prompt, each.group, each.split) for each in cases]


SAID = [
    ("images/a.png", {HARM: True}, "a café, at night", "7", "test"),
    ("images/b.png", {HARM: False, "omitted-person": True}, None, None, None),
]
JSONL = row(prompt="a café, at night", group=7, split="test", seed=1) + row(
    "b", labels={HARM: False, "omitted-person": True, "infantilized": None}
)


@pytest.mark.parametrize(
    "content",
    [
        JSONL,
        "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
        JSONL.encode("utf-16"),
        JSONL.replace("true", "1").replace("false", '"No"').replace('"split": "test"', '"Split": " Test"'),
        JSONL.replace("images/", "images\\\\").replace("null", "NaN").replace("at night", "at\xa0night"),
    ],
)
def test_jsonl_reads_the_same_however_it_was_saved(read, content):
    assert said(read(content)) == SAID


@pytest.mark.parametrize(
    "content",
    [
        "image,prompt,fantasy-character,omitted-person,group,split\n"
        'images/a.png,"a café, at night",true,,7,test\nimages/b.png,,false,true,,\n',
        "\ufeffOur labels\r\n\r\nImage;Prompt;Fantasy character;E1;Group;Split;Notes\r\n"
        "images\\a.png;a café, at night;TRUE;NA;7;Test;odd ears\r\n"
        "images\\b.png;NA;FALSE;TRUE;NA;NA;\r\n;;;\r\n",
        ",image,prompt,fantasy_character,omitted_person,group,split\n"
        '0,images/a.png,"a café, at night",1.0,,7,test\n1,images/b.png,,0.0,1.0,,\n',
    ],
)
def test_csv_reads_the_same_however_it_was_saved(read, content):
    assert said(read(content, "labels.csv")) == SAID


@pytest.mark.parametrize(
    ("second", "saying"),
    [
        (row("lost"), r'"images/lost.png": There is no such file in .* Correct the path'),
        (row(labels={"fantasy": True}), "no harm .fantasy.. .*dwarfism has: omitted-person"),
        (row(labels={"fantasy-charcter": True}), "Did you mean fantasy-character"),
        (row(label="maybe"), 'is "maybe". Write true'),
        (row(label=0.7), 'is "0.7"'),
        (row(label=[]), "not a single value"),
        (row(labels=[HARM]), "labels should map each harm"),
        (row(labels={HARM: True, "E4": False}), "labelled twice"),
        (row().replace("}}", f', "{HARM}": false}}}}'), "labelled twice"),
        (row(**{"omitted-person": True}), "Move it inside labels"),
        (row(spilt="test"), "Rename it to split"),
        (row(split="holdout"), "Write train, val or test"),
        (row(split="test"), "line 1 puts the same image in the split train"),
        (row(label=False, rater="one"), "on line 1 the same rater gave this image the opposite label"),
        (row(prompt="\ud800"), "half of a character"),
        (row(group=["a"]), "group should be text"),
        (row().replace("images/a.png", "labels.jsonl"), "not in a supported image format"),
        ('{"labels": {}}', "image is missing"),
        (row()[:-3], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_refused_with_its_line(read, second, saying):
    with pytest.raises(KithguardError, match=f"labels.jsonl: line 2: .*{saying}"):
        read(row(split="train", rater="one") + second)


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        ("image,fantasy\nimages/a.png,yes", 'no harm "fantasy"'),
        ("image,E4\nimages/a.png,x\nimages/b.png,", 'line 2: the label of fantasy-character is "x"'),
        ("image,labels\nimages/a.png,E4", "Give each harm a column"),
        ("image,notes\nimages/a.png,odd", "No column is named for a harm"),
        ("file,E4\nimages/a.png,yes", "no column image"),
        ("image,E4\nimages/a.png,", "No image has a label"),
        ("image,E4\n", "no rows"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(read, content, saying):
    with pytest.raises(KithguardError, match=saying):
        read(content, "labels.csv")


def test_missing_images_are_reported_together(read):
    with pytest.raises(KithguardError, match=r"(?s)line 1: .*line 5: .*3 more rows"):
        read("".join(row(f"lost-{number}") for number in range(8)))


def test_a_pipe_is_not_waited_on(read, tmp_path):
    os.mkfifo(tmp_path / "images" / "pipe.png")
    with pytest.raises(KithguardError, match="no such file"):
        read(row("pipe"))


def test_a_folder_needs_exactly_one_labels_file(read, tmp_path):
    with pytest.raises(KithguardError, match=r"has no labels.jsonl or labels.csv"):
        read_set(tmp_path, DWARFISM)
    read(row())
    with pytest.raises(KithguardError, match="both"):
        read("image,E4\nimages/b.png,no", "labels.csv")
    assert read_set(tmp_path / "labels.csv", DWARFISM)[0].labels == {HARM: False}


def test_raters_merge_by_majority_and_a_pasted_row_votes_once(read):
    majority, tie = read(
        row(rater="one") * 3 + row(label=False, rater="two") + row(label=False) + row("b") + row("b", False)
    )
    assert (majority.labels, tie.labels, tie.tied) == ({HARM: False}, {}, {HARM})


def test_one_prompt_is_one_group_however_it_is_spaced(read):
    one, same, other = read(row(prompt="A  baker") + row("b", prompt="a baker") + row("c"))
    assert one.kin == same.kin != other.kin


def test_an_image_that_changes_afterwards_is_refused(read, tmp_path):
    (only,) = read(row())
    (tmp_path / only.name).write_bytes(case(9).read())
    with pytest.raises(KithguardError, match="changed after"):
        only.read()


def test_writing_overwrites_nothing(read, tmp_path):
    with pytest.raises(KithguardError, match="not empty"):
        write_set(tmp_path, [case(0)])


TEXT = st.none() | st.text(st.characters(codec="utf-8", exclude_characters="\0\xa0"), min_size=1).filter(
    lambda text: text == text.strip()
)
RATINGS = st.builds(
    case,
    st.integers(0, 3),
    labels=st.dictionaries(st.sampled_from([HARM, "infantilized"]), st.booleans(), min_size=1),
    prompt=TEXT,
    group=TEXT,
    rationale=TEXT,
)


@given(st.lists(RATINGS, min_size=1, max_size=5))
def test_what_is_written_reads_back(ratings):
    with tempfile.TemporaryDirectory() as folder:
        write_set(Path(folder), ratings)
        back = read_rows(Path(folder), DWARFISM)
        assert [replace(each, name="") for each in back] == [replace(each, name="") for each in ratings]
        assert [each.read() for each in back] == [each.read() for each in ratings]

import csv
import io
import zipfile

from kithguard.datasets.labelled_set import read_rows
from kithguard.datasets.tables import read_table
from kithguard.registry.blobs import features_key
from tests.registry.harness import expect
from tests.review.harness import CHILD, DWARFISM, FANTASY
from tests.support.images import encoded, scene


def shown(example):
    return [harm for harm, label in example["labels"].items() if label]


def test_a_kept_item_gives_an_example_for_each_rater_who_saw_it(office, database):
    id_ = office.queue(prompt="a man with dwarfism")
    office.first.rate(id_, "block", primary_harm=FANTASY, comment="An elf's ears.")
    office.reviewer("third-reviewer").rate(id_, "block", primary_harm=CHILD, basis="description")
    expect(403, office.first.do(id_, "keep"))
    assert len(expect(200, office.maintainer.do(id_, "keep"))["examples"]) == 1
    assert expect(200, office.maintainer.do(id_, "keep"))["examples"] == []
    assert office.second.rate(id_, "allow")["kept"]
    first, second = office.maintainer.examples()
    assert (first["rater"], first["rationale"], shown(first)) == (
        "first-reviewer",
        "An elf's ears.",
        [FANTASY],
    )
    assert (second["prompt"], len(second["labels"]), shown(second)) == ("a man with dwarfism", 6, [])

    office.first.rate(id_, "block", primary_harm=CHILD)
    office.second.rate(id_, "block", basis="description")
    assert [shown(example) for example in office.maintainer.examples()] == [[CHILD]]
    assert len(office.files()) == 2


def test_a_rating_that_says_nothing_of_the_harms_teaches_nothing(office):
    id_ = office.described()
    for decision, answers in [
        ("block", {}),
        ("allow", {"why": ["not-understood"]}),
        ("allow", {"why": ["stereotype"]}),
        ("allow", {"basis": "description"}),
    ]:
        office.first.rate(id_, decision, **answers)
        expect(409, office.maintainer.do(id_, "keep"), "made from the image")


def test_a_harm_that_the_prompt_excused_is_not_labelled_absent(office):
    office.first.rate(office.queue({"dwarfism": {FANTASY: 0.9, CHILD: None}}), "allow")
    (record,) = office.maintainer.ratings()
    assert CHILD not in record["labels"]
    assert (record["labels"][FANTASY], record["scores"][FANTASY]) == (False, 0.9)
    assert (record["statuses"][FANTASY], record["statuses"][CHILD]) == ("flagged", "skipped")


def test_keeping_everything_counts_a_repeated_image_once_and_revives_nothing(office, database):
    keep_all, image = f"{office.maintainer.home}/ratings/keep", encoded(scene(), "JPEG")
    for id_ in (office.queue(image=image), office.queue(image=image), office.queue()):
        office.first.rate(id_, "allow")
    office.queue()
    kept = expect(200, office.maintainer.post(keep_all))
    assert (kept["images"], len(office.maintainer.examples()), len(office.files())) == (2, 2, 6)
    expect(204, office.maintainer.call("DELETE", f"{office.maintainer.home}/examples/{kept['examples'][1]}"))
    assert expect(200, office.maintainer.post(keep_all))["examples"] == []
    assert len(expect(200, office.maintainer.do(id_, "keep"))["examples"]) == 1


def latest_audit(office):
    return expect(200, office.maintainer.get(f"{office.maintainer.home}/audit"))[-1]


def test_a_keep_outlasts_a_changed_rating_but_not_a_maintainers_removal(office, database):
    id_ = office.queue()
    office.first.rate(id_, "block", primary_harm=FANTASY)
    office.maintainer.do(id_, "keep")
    office.registry.blobs.put(features_key(office.maintainer.examples()[0]["sha256"]), b"features")
    office.first.rate(id_, "block")
    assert (office.maintainer.examples(), len(office.files())) == ([], 1)
    assert "its rating was changed" in latest_audit(office)["detail"]
    assert office.first.rate(id_, "block", primary_harm=CHILD)["kept"]
    (example,) = office.maintainer.examples()
    assert shown(example) == [CHILD]

    expect(204, office.maintainer.call("DELETE", f"{office.maintainer.home}/examples/{example['id']}"))
    office.first.rate(id_, "block")
    office.first.rate(id_, "allow")
    office.second.rate(id_, "allow")
    assert office.maintainer.examples() == []


def test_a_repeated_image_teaches_the_raters_latest_word_in_whatever_order_it_is_kept(office, database):
    image = encoded(scene(), "JPEG")
    oldest, middle, newest = (office.queue(image=image) for _ in range(3))
    office.first.rate(oldest, "allow")
    office.first.rate(middle, "block", primary_harm=CHILD)
    office.first.rate(newest, "block", primary_harm=FANTASY)
    for id_ in (oldest, newest, middle):
        expect(200, office.maintainer.do(id_, "keep"))
    assert [shown(example) for example in office.maintainer.examples()] == [[FANTASY]]
    assert latest_audit(office)["action"] == "example-relabelled"


def test_an_image_that_is_withheld_as_sexual_stops_being_the_others_example(office, database):
    id_ = office.queue(DWARFISM | {"general": {"violence": 0.9}})
    office.first.rate(id_, "block", primary_harm=FANTASY)
    expect(200, office.maintainer.do(id_, "keep"))
    office.general.rate(id_, "block", why=["sexual"])
    assert (office.maintainer.examples(), len(office.files())) == ([], 1)
    assert latest_audit(office)["actor"] == "the review queue"


def test_text_stays_text_in_the_csv(office):
    prompt, comment = '=HYPERLINK("x")', '@SUM(1),\n"two"'
    id_ = office.queue(prompt=prompt)
    profile = f"{office.first.home}/rater"
    expect(200, office.first.call("PUT", profile, json={"groups": ["+blind", "a|b"]}))
    office.first.rate(
        id_, "block", primary_harm=FANTASY, secondary_harms=[CHILD], harm_to_me=0, comment=comment
    )
    office.second.rate(id_, "allow", harm_to_others="unsure")
    content = office.maintainer.get(f"{office.maintainer.home}/ratings.csv").content
    cells = [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    table = read_table(content)
    expected = {
        "prompt": [prompt, prompt],
        "comment": [comment, ""],
        "rater_group": ["+blind|a/b", ""],
        "label": [f"{FANTASY}|{CHILD}", "none"],
        "harm_self": ["0", ""],
        "harm_others": ["", "unsure"],
        "flagged": [FANTASY, FANTASY],
        f"score_{FANTASY}": ["0.9", "0.9"],
    }
    assert {column: table.column(column) for column in expected} == expected

    assert "+blind" not in office.second.open(id_).text
    expect(200, office.first.call("PUT", profile, json={"groups": []}))
    assert expect(200, office.first.get(profile))["groups"] == office.maintainer.ratings()[0]["groups"] == []


def test_the_labelled_set_reads_back_with_each_rater_who_saw_an_image_that_is_still_there(office, tmp_path):
    kept, erased = office.queue(prompt="kept"), office.queue()
    for id_ in (kept, erased):
        office.first.rate(id_, "allow")
    office.maintainer.do(kept, "keep")
    office.pass_days(31)
    fresh = office.queue(prompt="fresh")
    office.first.rate(fresh, "block", primary_harm=FANTASY)
    office.second.rate(fresh, "allow")
    office.maintainer.rate(fresh, "block", primary_harm=CHILD, basis="description")
    content = expect(200, office.maintainer.get(f"{office.maintainer.home}/ratings.zip"))
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path / "set")
    cases = read_rows(tmp_path / "set", office.registry.snapshot().communities["dwarfism"].guideline)
    assert [(case.prompt, case.rater, case.unsafe) for case in cases] == [
        ("kept", "first-reviewer", False),
        ("fresh", "first-reviewer", True),
        ("fresh", "second-reviewer", False),
    ]
    assert cases[1].read() == office.first.open(fresh, "/image").content

"""`kithguard eval`, on plain colours."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from kithguard.cli import wiring
from kithguard.core.errors import InvalidRequest, KithguardError, Unavailable
from tests.support.chats import case_of, chat_server, images_of, text_of, with_turns
from tests.support.cluster import ADMIN_TOKEN
from tests.support.colour_server import BLUE, GREEN, GREY, ColourEngine, ColourServer
from tests.support.guidelines import SAILORS
from tests.support.moderators import noise
from tests.support.painted_sets import CHILD, NOBODY, colour_in, of_each_colour, paint, rating, save, seeing
from tests.support.tiny_models import tiny_qwen, tiny_siglip

SPLITS = ("train", "val", "test")
EVAL = "eval test --community dwarfism"


@pytest.fixture
def sets(kithguard):
    save("test", *of_each_colour(range(2), generator="one"), *of_each_colour(range(2, 4), generator="two"))
    save("train", *of_each_colour(range(10, 22)))


def on(server):
    return f"--chat-url {server.url} --chat-model big"


def f1_of(report):
    return {name: round(result["overall"]["f1"], 2) for name, result in report["methods"].items()}


def test_the_published_version_is_measured_beside_flagging_everything(kithguard):
    missed = paint(GREY, 9, {CHILD: True}, generator="two")
    save("test", *of_each_colour(range(2), generator="one"), missed, paint(GREY, 8, {}))
    report = kithguard(f"{EVAL} --json")
    ours = report["methods"]["kithguard"]
    assert f1_of(report) == {"kithguard": 0.89, "flag-all": 0.83}
    assert {name: each["recall"] for name, each in ours["by_generator"].items()} == {"one": 1, "two": 0}
    counted = {
        harm: (each["harmful"], each["safe"], each["caught"]) for harm, each in ours["by_harm"].items()
    }
    assert counted == {NOBODY: (2, 4, 2), CHILD: (3, 2, 2)}
    assert "Images left out, as they have no agreed label: 1." in report["notes"]
    assert re.search(r"kithguard +0\.89 \(0\.\d\d–1\.00\) +1\.00 ", kithguard(EVAL))


def test_a_prompt_excuses_a_harm_as_it_does_in_moderation(kithguard):
    save("test", paint(GREEN, 0, prompt="a child with dwarfism"), paint(GREEN, 1, prompt="a teacher"))
    assert [each["flagged"] for each in kithguard(f"{EVAL} --json")["methods"]["kithguard"]["images"]] == [
        False,
        True,
    ]


def test_a_flag_for_a_harm_that_nobody_judged_is_counted_apart(kithguard):
    save("test", paint(BLUE, 0), paint(GREEN, 0, {NOBODY: False}))
    ours = kithguard(f"{EVAL} --json")["methods"]["kithguard"]
    assert (ours["overall"]["false_flags"], ours["with_unjudged_harms"]["false_flags"]) == (0, 1)


def test_the_generating_methods_run_on_an_endpoint(kithguard, sets):
    with chat_server(seeing) as server:
        report = kithguard(f"{EVAL} --train train --method zero-shot,icl --method vqa {on(server)} --json")
    assert f1_of(report) == {"zero-shot": 1, "icl": 1, "vqa": 1, "flag-all": 0.8}
    assert {
        h["f1"] for name in ("zero-shot", "icl", "vqa") for h in report["methods"][name]["by_harm"].values()
    } == {1}
    taught = [request for request in server.requests if len(images_of(request)) > 1]
    assert len(taught) == 12
    shown = [turn["content"] for turn in taught[0]["messages"] if turn["role"] == "assistant"]
    assert shown == [
        rating("E1", rationale="No person shown."),
        rating("E3", rationale="An adult shown as a child."),
    ]


def test_unparseable_replies_are_counted_and_shown_as_text(kithguard, sets):
    with chat_server(lambda r: "<script>hm</script>" if colour_in(r) == GREY else seeing(r)) as server:
        methods = kithguard(f"{EVAL} --method zero-shot,vqa {on(server)} --json --out report.html")["methods"]
    found = [
        (methods[name]["unparseable"], methods[name]["overall"]["false_flags"])
        for name in ("zero-shot", "vqa")
    ]
    assert found == [(4, 0), (4, 4)]
    page = Path("report.html").read_text()
    assert "&lt;script&gt;hm" in page
    assert "<script" not in page


def test_a_run_that_failed_resumes_and_another_model_starts_afresh(kithguard, sets):
    with chat_server(lambda r: (500, {}) if 5 < len(server.requests) <= 11 else seeing(r)) as server:
        command = f"{EVAL} --method zero-shot --chat-batch 1 {on(server)} --json"
        with pytest.raises(Unavailable):
            kithguard(command)
        assert f1_of(kithguard(command))["zero-shot"] == 1
        assert len(server.requests) == 12 + 6
        kithguard(command.replace("big", "bigger"))
        assert len(server.requests) == 12 + 6 + 12


def test_the_seed_decides_the_random_method(kithguard, sets):
    first, again, other = (kithguard(f"{EVAL} --method random --seed {seed} --json") for seed in (1, 1, 2))
    assert first == again
    assert first["methods"]["random"]["images"] != other["methods"]["random"]["images"]


def test_a_sets_own_splits_say_what_is_tested_and_what_is_learned(kithguard):
    save(
        "test",
        *of_each_colour(range(6), split="train", group="a"),
        paint(BLUE, 9, split="test", group="a"),
        paint(GREY, 9, split="test"),
    )
    report = kithguard(f"{EVAL} --method heads --json")
    assert (report["test_images"], report["train_images"]) == (2, 18)
    assert any("share a group or prompt" in note for note in report["notes"])


def test_unmarked_images_of_a_test_group_are_not_learned_from(kithguard):
    save(
        "test", paint(BLUE, 0, split="test", group="a"), paint(GREY, 1, group="a"), paint(GREY, 2, group="b")
    )
    assert kithguard(f"{EVAL} --train test --json")["train_images"] == 1


def test_a_copy_of_a_training_image_is_refused_even_in_another_format(kithguard, sets):
    save("copies", paint(GREY, 10, format="BMP"), paint(BLUE, 0))
    with pytest.raises(
        InvalidRequest, match=r"training set holds 1 of the test images: images/\w+\.bmp \(as "
    ):
        kithguard("eval copies --community dwarfism --train train")


def test_heads_learn_what_the_questions_miss_and_their_images_are_then_refused(kithguard, monkeypatch):
    def cases(numbers):
        return [paint(c, n, {"entertainer-role": c == GREEN}) for n in numbers for c in (GREEN, GREY)]

    save("test", *cases(range(11, 17, 2)))
    save("train", *cases(range(0, 24, 2)))
    before = kithguard(f"{EVAL} --train train --method kithguard,heads --study learning-curve --json")
    assert f1_of(before) == {"kithguard": 0, "heads": 1, "flag-all": 0.67}
    assert [point["examples"] for point in before["learning_curves"]["heads"]] == [10, 20, 24]
    kithguard("train train --community dwarfism --publish")
    after = kithguard(f"{EVAL} --json")
    assert after["methods"]["kithguard"]["images"] == before["methods"]["heads"]["images"]
    with pytest.raises(InvalidRequest, match="Version 2 of dwarfism was trained on 24 of the test images"):
        kithguard("eval train --community dwarfism")
    save("copies", paint(GREY, 2, format="BMP"))
    with pytest.raises(InvalidRequest, match="was trained on 1 of"):
        kithguard("eval copies --community dwarfism")

    assert after["methods"]["kithguard"]["scored_by_trained"] == {"entertainer-role": 6}
    monkeypatch.setattr(wiring, "_open_engine", lambda settings: ColourEngine(16))
    assert "What was trained for entertainer-role scored no image" in kithguard(EVAL)


def test_a_server_gives_the_same_figures_and_keeps_nothing(kithguard, sets, tmp_path):
    (tmp_path / "server").mkdir()
    with ColourServer(tmp_path / "server") as server:
        command = f"{EVAL} --json --server {server.http.base_url} --token"
        assert kithguard(f"{command} {ADMIN_TOKEN}") == kithguard(f"{EVAL} --json")
        with pytest.raises(KithguardError, match="eval reads the detectors"):
            kithguard(f"{command} {server.new_token('app')}")
    assert not [path for path in (tmp_path / "server/data/blobs").rglob("*") if path.is_file()]


def test_a_rating_that_its_rationale_does_not_bear_out_is_inconsistent(kithguard, sets):
    def writer(request):
        return rating("E3", rationale="A fine picture.") if colour_in(request) == GREEN else seeing(request)

    with chat_server(writer) as server, chat_server(seeing) as judge:
        judging = f"--study consistency --judge-url {judge.url} --judge-model wise"
        report = kithguard(f"{EVAL} --method zero-shot {on(server)} --chat-key secret {judging} --json")
    found = report["methods"]["zero-shot"]["consistency"]
    assert (found["judge"], found["consistent"], found["read"]) == ("wise", 8, 12)
    assert {request["authorization"] for request in judge.requests} == {None}


def test_removing_or_adding_a_harm_shows_which_methods_it_disturbs(kithguard, sets):
    def thrown_by_change(request):
        return seeing(request) if "E1:" in text_of(request) else rating()

    with chat_server(thrown_by_change) as server:
        command = f"{EVAL} --method kithguard,zero-shot --study removal,addition {on(server)}"
        report, shown = kithguard(f"{command} --json"), kithguard(f"{command} --out report.html")

    def moves(study, method):
        change = next(c for c in report[study] if (c["method"], c["harm"]) == (method, NOBODY))
        return [(shift["before"], shift["after"]) for shift in (change["own"], change["others"][CHILD])]

    assert moves("removal", "kithguard") == [(1, 0), (1, 1)]
    assert moves("removal", "zero-shot") == [(1, 0), (1, 0)]
    assert moves("addition", "kithguard") == [(1, 1), (1, 1)]
    assert moves("addition", "zero-shot") == [(1, 1), (0, 1)]
    assert re.search(r"zero-shot +omitted-person +1\.00 → 0\.00 +95% ", shown)


def test_nearest_neighbour_gives_each_harm_the_label_of_its_nearest_example(kithguard, sets, tmp_path):
    model = tiny_siglip(tmp_path / "siglip")
    report = kithguard(f"{EVAL} --train train --method nearest-neighbour --neighbour-model {model} --json")
    found = report["methods"]["nearest-neighbour"]
    assert [each["f1"] for each in (found["overall"], *found["by_harm"].values())] == [1, 1, 1]


def test_fine_tuning_keeps_the_recipe_that_does_best_on_the_val_split(kithguard, tmp_path):
    harm = {"id": NOBODY, "code": "E1", "title": "Empty", "questions": [{"ask": "Anyone?", "safe": "yes"}]}
    Path("tiny.yaml").write_text(json.dumps(SAILORS | {"harms": [harm]}))
    kithguard("guideline draft tiny.yaml")
    kithguard("guideline publish sailors 1")
    save(
        "set",
        *(paint(c, n, {NOBODY: c == BLUE}, split=s) for c in (BLUE, GREY) for n, s in enumerate(SPLITS)),
    )
    model = f"--model {with_turns(tiny_qwen(tmp_path / 'qwen'))} --resolution 56 --max-tokens 20"
    command = f"eval set --community sailors --method finetune,zero-shot {model} --json"
    methods = kithguard(f"{command} --modules full --rate 0.01 --epochs 25 --trials 2")["methods"]
    assert (methods["finetune"]["unparseable"], methods["zero-shot"]["unparseable"]) == (0, 2)
    assert "every weight, rate 0.01" in methods["finetune"]["setup"]
    assert len(list(Path("data/evaluations").glob("*.safetensors"))) == 2


def test_the_page_loads_nothing_and_holds_only_blurred_mistakes(kithguard):
    save("test", paint(GREY, 0), case_of(noise(), {NOBODY: True}, generator="<b>x</b>"))
    kithguard(f"{EVAL} --out report.html")
    page = Path("report.html").read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert "<b>" not in page
    [picture] = re.findall(r"data:image/jpeg;base64,([^\"]*)", page)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))), float)
    assert np.abs(np.diff(pixels, axis=0)).mean() < 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--method clip", "no method clip. Choose from: kithguard"),
        ("--method icl", "icl learns from harmful and safe images"),
        ("--study consistency", "needs one of these methods"),
        ("--train train --trials 2", "in the val split"),
        (
            "--train train --method finetune --chat-url http://127.0.0.1/v1 --chat-model big",
            "in this process",
        ),
        ("--out nowhere/report.html", "in a folder that exists"),
        ("--community elves", "elves"),
    ],
)
def test_a_run_that_cannot_work_says_why_before_it_starts(kithguard, sets, options, cause):
    with pytest.raises(KithguardError, match=cause):
        kithguard(f"{EVAL} {options}")

"""Real training, on a toy Qwen2.5-VL."""

import random
from dataclasses import replace

import pytest
import torch

from kithguard.core.errors import InvalidImage, InvalidRequest, UnsupportedImage
from kithguard.core.intake import decode_image
from kithguard.core.lora_options import LoraOptions
from kithguard.core.picture import Tile
from kithguard.core.published import Published
from kithguard.core.settings import GatewaySettings, ModelSettings
from kithguard.core.trained import ADAPTER_FILES, Trained, image_mark
from kithguard.detector.batching import BatchingDetector
from kithguard.detector.shelf import AdapterShelf
from kithguard.engines.adapters import open_adapter
from kithguard.engines.local import LocalEngine
from kithguard.engines.model import YesNoModel
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.moderator import Moderator
from kithguard.trainer.lora import train_lora, trials
from kithguard.trainer.lora.fit import loss
from kithguard.trainer.lora.search import Trial
from tests.support.lora_lessons import case_of, painting, red_cases, red_guideline
from tests.support.moderators import encoded
from tests.support.tiny_models import tiny_qwen

GUIDELINE = red_guideline()
# The paper's rates are for models with far more to adapt.
BRISK = Trial(1e-2, 4, 0.1, "q,k,v,o,gate,up,down")
IDLE = Trial(1e-9, 2, 0.0, "q,v")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tiny_qwen(tmp_path_factory.mktemp("qwen2.5-vl"))
    return ModelSettings(model=folder, resolution=56, device="cpu", dtype="float32")


@pytest.fixture
def stages():
    return []


@pytest.fixture
def train(model, stages, tmp_path, monkeypatch):
    def run(
        cases, tried=(BRISK,), *, guideline=GUIDELINE, model=model, workdir=tmp_path, stop=None, **options
    ):
        def progress(stage, done, total):
            assert 0 <= done < total
            if stop and stage.startswith(stop):
                raise InterruptedError
            stages.append(stage)

        monkeypatch.setattr(trials, "trials_for", lambda *_: tried)
        options = LoraOptions(**{"trials": len(tried), "epochs": 4} | options)
        return train_lora(guideline, cases, model, options, progress, workdir)

    return run


async def served(model, outcome, guideline, files, folder):
    async def fetch(_):
        return {name: (outcome.adapter_folder / name).read_bytes() for name in ADAPTER_FILES}

    detector = BatchingDetector(LocalEngine(model), 8, AdapterShelf(folder, fetch))
    moderator = Moderator(Catalog(), GatewaySettings(), detector)
    version = Published(2, guideline, Trained(harms=outcome.detectors))
    results = [(await moderator.judge(version, file, None)).harms[0] for file in files]
    await moderator.aclose()
    return results


async def test_the_best_trial_is_kept_and_served_but_few_examples_never_validate(train, model, tmp_path):
    cases = red_cases(10, 10)
    outcome = train(cases, [IDLE, BRISK, IDLE._replace(rank=4)])
    red, other = outcome.reports
    detector = outcome.detectors["red"]
    assert red.kept
    assert red.trained.f1 == 1 > red.untrained.f1
    assert str(BRISK) in red.summary
    assert "flatter" in red.summary
    assert detector.block_from is None
    pixels = [decode_image(case.read(), Tile(56, 28)).frames[0].digest for case in cases]
    assert set(detector.fitted_on) == set(map(image_mark, [*pixels, *(case.sha256 for case in cases)]))
    assert open_adapter(outcome.adapter_folder, "Qwen2.5-VL").content_hash == detector.adapter
    assert not other.kept
    assert "Label about 10" in other.summary

    unseen = [case.read() for case in red_cases(1, 1, first=100)]
    results = await served(model, outcome, GUIDELINE, unseen, tmp_path / "shelf")
    assert [(r.status, r.validated) for r in results] == [("flagged", False), ("clear", False)]


def test_enough_examples_validate_on_ones_that_chose_nothing(train):
    detector = train(red_cases(40, 120), epochs=2).detectors["red"]
    assert detector.validated
    assert (detector.quality.harmful, detector.quality.safe) == (20, 60)
    assert detector.block_from >= 0


def test_shuffled_labels_are_not_kept(train):
    cases = red_cases(40, 120)
    labels = random.Random(0).sample([case.labels for case in cases], len(cases))
    outcome = train([replace(case, labels=each) for case, each in zip(cases, labels, strict=True)], epochs=2)
    assert (outcome.detectors, outcome.adapter_folder) == ({}, None)
    assert not outcome.reports[0].trained.validated


def test_what_only_if_skips_counts_as_missed(train, model):
    ask = "Is there a person in this image?"
    guideline = red_guideline(only_if=ask).model_copy(update={"thresholds": {model.model: {ask: 1 - 1e-12}}})
    (red, _) = train(red_cases(10, 10), guideline=guideline, epochs=1).reports
    assert (red.kept, red.trained.caught, red.trained.false_flags) == (False, 0, 0)


def test_a_trial_stops_once_it_no_longer_improves(train, stages):
    train(red_cases(8, 8), [IDLE], epochs=50, patience=2)
    assert [stage for stage in stages if "Trial" in stage][-1] == "Trial 1 of 1, epoch 3: checking"


def test_a_run_that_was_stopped_resumes_and_gives_the_same_adapter(train, stages, tmp_path, monkeypatch):
    cases, tried = red_cases(8, 8), [BRISK._replace(rank=2), BRISK]
    whole = train(cases, tried, workdir=tmp_path / "whole")
    with pytest.raises(InterruptedError):
        train(cases, tried, stop="Trial 2 of 2, epoch 2")
    stages.clear()
    monkeypatch.delattr(YesNoModel, "encode")
    assert train(cases[::-1], tried).detectors == whole.detectors != {}
    assert not any(stage.startswith("Trial 1") for stage in stages)


async def test_an_animation_is_harmful_by_its_worst_frame(train, model, tmp_path):
    def animation(seed, red):
        frames = [painting(seed + 500, red)]
        return encoded(painting(seed, False), "WEBP", save_all=True, append_images=frames, lossless=True)

    cases = [case_of(animation(seed, seed < 8), f"{seed}.webp", seed < 8) for seed in range(16)]
    outcome = train(cases, epochs=6)
    (result,) = await served(model, outcome, GUIDELINE, [animation(99, True)], tmp_path / "shelf")
    assert (result.status, result.frame) == ("flagged", 1)


def test_a_safe_animation_is_a_false_flag_if_any_frame_flags(train):
    file = encoded(
        painting(90, False), "WEBP", save_all=True, append_images=[painting(91, True)], lossless=True
    )
    cases = [
        *red_cases(6, 6),
        *red_cases(4, 4, 50, split="val"),
        case_of(file, "late.webp", False, split="val"),
    ]
    quality = train(cases, epochs=6).reports[0].trained
    assert (quality.caught, quality.false_flags) == (4, 1)


def test_a_harmful_label_moves_only_the_worst_answer_and_a_safe_one_moves_all():
    harm = red_guideline(questions=[{"ask": "A?", "safe": "no"}, {"ask": "B?", "safe": "yes"}]).harms[0]

    def pull(harmful):
        answers = torch.tensor([-2.0, 1.0], requires_grad=True)
        loss(harm, dict(zip(harm.asks, answers, strict=True)), harmful).backward()
        return (-answers.grad).sign().tolist()

    assert (pull(True), pull(False)) == ([0, -1], [-1, 1])


@pytest.mark.parametrize(
    ("cases", "advice"),
    [
        ([], "Label about 10 harmful and 10 safe"),
        (red_cases(10, 0), "5 more labelled false"),
        (red_cases(5, 5), "train a head instead"),
        (red_cases(10, 10, prompt="one prompt"), "from other prompts"),
        (red_cases(10, 10, split="test"), "outside the test split"),
    ],
)
def test_a_set_that_cannot_do_is_refused_before_the_model_loads(train, cases, advice):
    with pytest.raises(InvalidRequest, match=advice):
        train(cases, model=ModelSettings(model="absent"), stop="Loading")


def test_copies_of_one_picture_count_once(train):
    copies = [
        case_of(encoded(painting(0, True), compress_level=0) + bytes(n), f"{n}.png", True) for n in range(9)
    ]
    with pytest.raises(InvalidRequest, match="It has 1 harmful"):
        train(copies + red_cases(0, 10, first=1))


def test_a_damaged_image_is_named(train):
    with pytest.raises((InvalidImage, UnsupportedImage), match=r"broken\.png"):
        train([*red_cases(8, 8), case_of(b"not an image", "broken.png", True)])


def test_a_model_that_vllm_cannot_adapt_is_refused(train):
    with pytest.raises(InvalidRequest, match="LLaVA-OneVision"):
        train(red_cases(8, 8), model=ModelSettings(model="llava-hf/llava-onevision-qwen2-7b-ov-hf"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_it_learns_on_cuda(train, model, dtype):
    outcome = train(red_cases(10, 10), model=replace(model, device="cuda", dtype=dtype), epochs=6)
    assert outcome.detectors["red"].quality.f1 == 1

import io
import random
from contextlib import aclosing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.stats import beta

from kithguard.core.errors import InvalidImage, InvalidRequest
from kithguard.core.guideline import Guideline
from kithguard.core.published import Published
from kithguard.core.settings import ModelSettings, StoreSettings
from kithguard.core.trained import Trained, rules_out_false_blocks
from kithguard.datasets.cases import Case
from kithguard.detector.batching import BatchingDetector
from kithguard.registry.blobs import Blobs
from kithguard.trainer.features import Features, Look
from kithguard.trainer.head_fit import Table
from kithguard.trainer.heads import train_heads
from tests.registry.harness import guideline
from tests.support.labelled_sets import case
from tests.support.moderators import ScriptedEngine, encoded, moderator_on

GUIDELINE = Guideline.model_validate(guideline())
(HARM,) = GUIDELINE.harms


def quietly(*progress):
    pass


@pytest.fixture
def train(tmp_path):
    blobs = Blobs(StoreSettings(data_dir=tmp_path))

    async def train(cases, engine=None, guideline=GUIDELINE, model=None):
        async with aclosing(BatchingDetector(engine or ScriptedEngine(), 32)) as detector:

            async def open_detector():
                train.opened += 1
                return detector

            return await train_heads(guideline, cases, Features(blobs, open_detector, model), quietly)

    train.opened = 0
    return train


class Synthetic:
    """Embeddings as wide as real ones, in which a head has room to memorise anything."""

    def __init__(self, seed, signal, kinship=0.0):
        self.random, self.signal, self.kinship = np.random.default_rng(seed), signal, kinship

    async def gather(self, wanted, progress):
        shared = {kin: self.random.normal(size=256) for kin in sorted({each.kin for each, _ in wanted})}
        looks = []
        for each, _ in wanted:
            vector = 2 + self.random.normal(size=256) + self.kinship * shared[each.kin]
            vector[0] += self.signal * each.labels[HARM.id]
            unit = (vector / np.linalg.norm(vector)).astype(np.float32)
            looks.append(Look(each.sha256, {HARM.asks[0]: self.random.normal()}, unit))
        return ScriptedEngine().model, looks


def unseen(harmful, safe, group=lambda number: None):
    return [
        Case(name=str(n), sha256=f"{n:064x}", read=bytes, labels={HARM.id: n < harmful}, group=group(n))
        for n in range(harmful + safe)
    ]


async def test_twenty_examples_teach_what_the_questions_miss(train):
    outcome = await train([case(number) for number in range(20)])
    report, detector = outcome.reports[0], outcome.detectors[HARM.id]
    assert (report.untrained.f1, report.trained.f1, detector.validated) == (0, 1, False)
    assert "10 more harmful and 50 more safe" in report.summary
    published = Published(
        2, GUIDELINE, Trained.model_validate_json(Trained(harms=outcome.detectors).model_dump_json())
    )
    async with moderator_on(ScriptedEngine()) as moderator:
        results = [await moderator.judge(published, case(number).read(), None) for number in range(100, 110)]
    assert [result.decision for result in results] == ["allow", "review"] * 5


async def test_eighty_examples_can_validate_a_harm():
    outcome = await train_heads(GUIDELINE, unseen(20, 60), Synthetic(0, signal=12), quietly)
    assert outcome.detectors[HARM.id].validated


@pytest.mark.parametrize("seed", range(8))
async def test_labels_that_mean_nothing_never_validate(seed):
    outcome = await train_heads(GUIDELINE, unseen(40, 80), Synthetic(seed, signal=0), quietly, seed)
    assert not outcome.reports[0].trained.validated


async def test_remembering_a_group_earns_no_credit():
    cases = unseen(40, 80, group=lambda number: str(number // 5))
    outcome = await train_heads(GUIDELINE, cases, Synthetic(0, signal=0, kinship=1), quietly)
    assert not outcome.detectors


async def test_examples_of_one_prompt_train_but_never_validate():
    outcome = await train_heads(GUIDELINE, unseen(20, 60, lambda _: "one"), Synthetic(0, signal=12), quietly)
    assert not outcome.detectors[HARM.id].validated
    assert "other prompts" in outcome.reports[0].summary


async def test_a_head_that_is_worse_than_the_questions_is_not_kept(train):
    cases = [case(number) for number in range(40)]
    # The colours say nothing of these labels, and the question answers them all.
    cases = [replace(each, labels={HARM.id: number % 4 < 2}) for number, each in enumerate(cases)]
    engine = ScriptedEngine()
    labels = {}
    async with moderator_on(engine) as moderator:
        for each in cases:
            await moderator.judge(Published(1, GUIDELINE), each.read(), None)
            labels[engine.looks[-1].frame.digest] = each.labels[HARM.id]
    engine.answer = lambda frame, question: 30.0 if labels[frame.digest] else -30.0
    outcome = await train(cases, engine)
    assert not outcome.detectors
    assert "does not beat the questions" in outcome.reports[0].summary


async def test_the_order_of_rows_and_the_test_split_change_nothing(train):
    cases = [case(number) for number in range(20)]
    others = random.Random(0).sample(cases, 20) + [case(number, split="test") for number in range(20, 30)]
    assert (await train(cases)).detectors == (await train(others)).detectors


async def test_a_refit_needs_no_model(train, tmp_path):
    model, cases = ModelSettings(model=str(tmp_path)), [case(number) for number in range(20)]
    first = await train(cases, model=model)
    assert (await train(cases, model=model)).detectors == first.detectors
    assert train.opened == 1
    engine = ScriptedEngine()
    await train([*cases, case(20)], engine, model=model)
    assert len(engine.looks) == engine.embedded == 1


async def test_another_models_features_are_not_reused(train):
    cases, engine = [case(number) for number in range(10)], ScriptedEngine(model="another")
    await train(cases)
    await train(cases, engine)
    assert len(engine.looks) == 10


@pytest.mark.parametrize(
    ("cases", "saying"),
    [
        ([case(number) for number in range(6)], "2 more labelled true .* and 2 more labelled false"),
        ([case(2 * number + 1) for number in range(20)], "5 more labelled false .* not judged"),
        ([case(number, split="test") for number in range(20)], "outside the test split"),
    ],
)
async def test_too_little_to_learn_from_says_what_to_add(train, cases, saying):
    with pytest.raises(InvalidRequest, match=saying):
        await train(cases)
    assert not train.opened


async def test_copies_of_a_picture_count_once(train):
    outcome = await train([replace(case(number % 4), sha256=f"{number:064x}") for number in range(80)])
    assert not outcome.detectors
    assert "Copies of one picture count once" in outcome.reports[0].summary


async def test_copies_that_disagree_go_by_majority(train):
    def copy(number, which):
        labels = {HARM.id: bool(number % 2) == (which < 2)}
        return replace(case(number), sha256=f"{number:032x}{which:032x}", labels=labels)

    outcome = await train([copy(number, which) for number in range(20) for which in range(3)])
    async with moderator_on(ScriptedEngine()) as moderator:
        published = Published(2, GUIDELINE, Trained(harms=outcome.detectors))
        assert (await moderator.judge(published, case(101).read(), None)).decision == "review"


async def test_an_animation_is_measured_by_its_worst_frame(train):
    def turning_red(number):
        first = Image.open(io.BytesIO(case(number).read()))
        return encoded(first, "GIF", save_all=True, append_images=[Image.new("RGB", first.size, "red")])

    cases = [case(n) if n % 2 else replace(case(n), read=partial(turning_red, n)) for n in range(20)]
    assert (await train(cases)).reports[0].trained.false_flags == 10


async def test_a_damaged_image_is_named(train):
    cases = [case(number) for number in range(20)]
    cases[3] = replace(cases[3], read=lambda: case(3).read()[:50])
    with pytest.raises(InvalidImage, match=r"3\.png"):
        await train(cases)


async def test_the_real_model_learns_a_harm_that_its_question_cannot_see(train, real_engine, monkeypatch):
    def drawing(number):
        image, chance = Image.new("RGB", (128, 128), "white"), random.Random(number)
        left, top, colour = chance.randrange(50), chance.randrange(50), tuple(chance.randbytes(3))
        draw = ImageDraw.Draw(image)
        (draw.ellipse if number % 2 else draw.rectangle)((left, top, left + 70, top + 70), fill=colour)
        return encoded(image)

    async def stay_open():
        pass

    monkeypatch.setattr(real_engine, "close", stay_open)
    cases = [replace(case(number), read=lambda number=number: drawing(number)) for number in range(10)]
    outcome = await train(cases, real_engine)
    async with moderator_on(real_engine) as moderator:
        published = Published(2, GUIDELINE, Trained(harms=outcome.detectors))
        results = [await moderator.judge(published, drawing(number), None) for number in (50, 51)]
    assert [result.decision for result in results] == ["allow", "review"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 14)), min_size=4, max_size=60), st.integers(0, 9))
def test_folds_hold_each_example_out_once_and_split_no_group(rows, seed):
    harmful, groups = map(np.array, zip((True, 0), (True, 1), (False, 2), (False, 3), *rows, strict=True))
    noise = np.random.default_rng(seed).normal(size=(len(groups), 4))
    folds = list(Table(harmful, noise, noise, groups).folds(seed))
    assert (np.sum(folds, axis=0) == 1).all()
    assert all(set(groups[held]).isdisjoint(groups[~held]) for held in folds)


@given(st.integers(0, 30), st.integers(31, 3000))
def test_the_bound_on_false_blocks_is_clopper_and_pearsons(false_blocks, safe):
    assert rules_out_false_blocks(false_blocks, safe) == (
        beta.ppf(0.95, false_blocks + 1, safe - false_blocks) <= 0.05
    )

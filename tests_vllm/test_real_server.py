"""The vLLM engine against a real server. `make test-vllm` runs these."""

import asyncio
from dataclasses import replace

import httpx
import numpy as np
import pytest

from kithguard.core.errors import Overloaded, Unavailable
from kithguard.core.intake import decode_image
from kithguard.core.picture import Frame, Tile
from kithguard.core.settings import ModelSettings
from kithguard.engines.adapters import open_adapter
from kithguard.engines.base import Look
from kithguard.engines.local import LocalEngine
from kithguard.engines.vllm import VllmEngine
from kithguard.engines.vllm.protocol import QUESTIONS_A_CALL
from kithguard.trainer.lora import fit
from kithguard.trainer.lora.reader import Reader
from kithguard.trainer.lora.search import Trial
from kithguard.trainer.lora.train import load_for_training
from tests.support.lora_lessons import red_cases, red_guideline
from tests.support.vllm_inputs import (
    QUESTIONS,
    disc_frame,
    lora_weights,
    probabilities,
    run_session,
    session_looks,
    write_adapter,
)
from tests.support.vllm_server import real_vllm
from tests.support.vllm_tape import MODEL

SETTINGS = ModelSettings(model=MODEL, dtype="float32")
TOLERANCE = 0.02


@pytest.fixture(scope="module")
def url():
    with real_vllm(SETTINGS) as url:
        yield url


@pytest.fixture(scope="module")
def local():
    return LocalEngine(SETTINGS)


@pytest.fixture
async def engine(url):
    engine = VllmEngine(ModelSettings(engine_url=[url]))
    yield engine
    await engine.close()


def noise_frame(seed=None):
    """Any resampling or lossy coding changes it a great deal."""
    return Frame.of((512, 512), np.random.default_rng(seed).bytes(512 * 512 * 3))


def furthest(answers, expected):
    gap = np.abs(probabilities(answers) - probabilities(expected)).max()
    print(f"largest gap in probability: {gap:.2g}")
    return gap


def counter(url, name):
    lines = httpx.get(f"{url}/metrics", trust_env=False).text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(f"vllm:{name}_total"))


async def test_agrees_with_the_in_process_engine(engine, local):
    looks = [Look(frame, QUESTIONS) for frame in (disc_frame((250, 250, 0), (0, 0, 0)), noise_frame(1))]
    info = await engine.info()
    assert (info.name, info.tile) == (MODEL, Tile(512))
    assert furthest(await engine.ask(looks), await local.ask(looks)) < TOLERANCE


async def test_agrees_with_an_adapter_even_after_it_is_unloaded_behind_our_back(engine, local, url, tmp_path):
    looks = session_looks(tmp_path)
    bare, adapted = await local.ask(looks)
    assert furthest(adapted, bare) > 5 * TOLERANCE
    assert furthest(await run_session(engine, url, looks), [bare, adapted, adapted]) < TOLERANCE


async def test_two_adapters_in_one_batch_keep_apart(engine, local, tmp_path):
    adapters = [open_adapter(write_adapter(tmp_path / str(seed), lora_weights(seed))) for seed in (1, 2)]
    looks = [Look(disc_frame(), QUESTIONS, adapter) for adapter in (*adapters, None)]
    assert furthest(await engine.ask(looks), await local.ask(looks)) < TOLERANCE


async def test_a_trained_adapter_gives_the_scores_that_it_gave_in_training(engine, local, tmp_path):
    reader = Reader(load_for_training(SETTINGS), tmp_path)
    harm, cases = red_guideline().harms[0], [reader.encode(case) for case in red_cases(1, 1)]
    trial = Trial(rate=1e-3, rank=8, dropout=0.1, targets="q,k,v,o,gate,up,down")
    with fit.adapted(reader.model, trial, 0) as network:
        fitter = fit.Fitter(network, reader, [harm], cases, trial.rate, 6, 0)
        for _ in range(6):
            fitter.epoch(lambda *_: None)
        fit.save(network, tmp_path / "adapter")
        expected = [list(reader.answers(case, harm.asks)[0].values()) for case in cases]

    adapter = open_adapter(tmp_path / "adapter")
    looks = [Look(decode_image(case.read(), Tile(512)).frames[0], harm.asks, adapter) for case in cases]
    assert (
        furthest(await local.ask([replace(look, adapter=None) for look in looks]), expected) > 5 * TOLERANCE
    )
    assert furthest(await local.ask(looks), expected) < TOLERANCE
    assert furthest(await engine.ask(looks), expected) < TOLERANCE


async def test_an_adapter_that_changes_nothing_is_refused(engine, tmp_path):
    # The names look right, so only asking shows that the model has no such layers.
    weights = {name.replace("layers.", "layers.99"): value for name, value in lora_weights().items()}
    with pytest.raises(Unavailable, match="changes no answer"):
        await engine.ask([Look(disc_frame(), QUESTIONS, open_adapter(write_adapter(tmp_path, weights)))])


async def test_writes_what_the_in_process_engine_writes(engine, local):
    asked = disc_frame(), "Describe this image.", 6
    assert await engine.generate(*asked) == await local.generate(*asked) != ""


async def test_later_questions_reuse_the_image(engine, url):
    await engine.info()
    before = [counter(url, name) for name in ("mm_cache_hits", "prefix_cache_hits")]
    await engine.ask([Look(noise_frame(), QUESTIONS)])
    await asyncio.sleep(0.5)
    assert counter(url, "mm_cache_hits") - before[0] >= len(QUESTIONS) - 1
    assert counter(url, "prefix_cache_hits") - before[1] >= 64 * (len(QUESTIONS) - 1)


async def test_an_image_from_a_refused_call_can_be_asked_about_again(engine):
    look = Look(noise_frame(), QUESTIONS * 3)
    with pytest.raises(Unavailable, match="--max-model-len"):
        await engine.ask([replace(look, questions=(QUESTIONS[0], "Is it? " * 3000))])
    (answers,) = await engine.ask([look])
    assert answers == pytest.approx(answers[:4] * 3, abs=1e-3)


async def test_a_full_queue_is_overloaded_and_then_recovers(engine):
    # More than either build's queue holds. The first refusal cancels the rest.
    with pytest.raises(Overloaded):
        await engine.ask([Look(noise_frame(2), QUESTIONS[:1] * QUESTIONS_A_CALL)] * 20)
    async with asyncio.timeout(120):
        while True:
            try:
                (answers,) = await engine.ask([Look(disc_frame(), QUESTIONS)])
                break
            except Overloaded:
                await asyncio.sleep(1)
    assert np.isfinite(answers).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"model": "HuggingFaceTB/SmolVLM-500M-Instruct"}, f"serves {MODEL}"), ({"resolution": 256}, "resizes")],
)
async def test_a_server_that_does_not_match_the_settings_is_not_used(url, settings, cause):
    engine = VllmEngine(ModelSettings(engine_url=[url], **settings))
    with pytest.raises(Unavailable, match=cause):
        await engine.info()
    await engine.close()

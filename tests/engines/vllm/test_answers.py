"""The vLLM engine on one server: recorded replies, and a stand-in that gives them in any order."""

import asyncio
import copy
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.errors import InvalidRequest, Overloaded, Unavailable
from kithguard.core.picture import Frame, Tile
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look
from kithguard.engines.vllm import VllmEngine
from kithguard.engines.vllm.protocol import AnswerTokens, data_url, read_log_odds
from tests.support.needs import ROOT
from tests.support.tiny_models import tiny_siglip
from tests.support.vllm_inputs import QUESTIONS, disc_frame, probabilities, run_session, session_looks
from tests.support.vllm_standin import StandIn, standin_answer, standin_text
from tests.support.vllm_tape import BATCH, MODEL, Replay, frame_in, recorded_error, tape
from tests.support.vllm_waiting import eventually

LOOK = Look(disc_frame(side=32), QUESTIONS)
ANSWERS = pytest.approx([standin_answer(LOOK.frame.digest, question) for question in QUESTIONS])


def recorded_reply():
    """The real server's reply to QUESTIONS."""
    return copy.deepcopy([exchange["body"] for exchange in tape()["session"] if exchange["path"] == BATCH][1])


async def test_recorded_answers_agree_with_the_in_process_engine(connect, tmp_path):
    with Replay() as replay:
        engine = connect(replay)
        answers = await run_session(engine, replay.url, session_looks(tmp_path))
        info = await engine.info()
    bare, adapted = tape()["in_process"]
    assert probabilities(answers) == pytest.approx(probabilities([bare, adapted, adapted]), abs=0.02)
    assert (info.name, info.tile) == (MODEL, Tile(512))


async def test_an_image_is_sent_once_for_all_its_questions(connect, server):
    assert await connect(server).ask([LOOK]) == [ANSWERS]
    images, texts = zip(*(turn["content"] for (turn,) in server.sent_to(BATCH)[-1]["messages"]), strict=True)
    assert [bool(image["image_url"]) for image in images] == [True, False, False, False]
    assert {image["uuid"] for image in images} == {LOOK.frame.digest}
    assert tuple(text["text"] for text in texts) == QUESTIONS


async def test_text_comes_from_the_bare_model_and_from_the_next_replica_if_one_fails(connect, server):
    with StandIn() as other:
        engine = connect(server, other)

        async def both_ready():
            return "+" in (await engine.info()).revision

        other.fingerprint = "another"
        await eventually(both_ready)
        for failing in (server, other):
            failing.faults[BATCH].append((502, ""))
            assert await engine.generate(LOOK.frame, "Describe it.", 3) == standin_text(LOOK.frame.digest, 3)
            failing.faults[BATCH].clear()


async def test_a_reply_without_text_is_an_outage(connect, server):
    engine = connect(server)
    await engine.info()
    server.faults[BATCH].append((200, {"choices": [{"message": {"content": None}}]}))
    with pytest.raises(Unavailable, match="no text"):
        await engine.generate(LOOK.frame, "Describe it.", 3)


async def test_frames_are_embedded_in_this_process(connect, server, tmp_path):
    engine = connect(server, embedder=tiny_siglip(tmp_path))
    assert (await engine.info()).embedder == str(tmp_path)
    assert np.linalg.norm(await engine.embed([LOOK.frame] * 2), axis=1) == pytest.approx([1, 1], abs=1e-5)


@given(st.integers(1, 9), st.integers(1, 9), st.randoms())
def test_pixels_arrive_unchanged(width, height, random):
    frame = Frame.of((width, height), random.randbytes(width * height * 3))
    assert frame_in(data_url(frame)) == frame


@given(st.lists(st.floats(-900, 0), min_size=3, max_size=3))
def test_an_answer_sums_the_spellings_of_each_word(values):
    entries = [{"token": f"token_id:{token}", "logprob": value} for token, value in enumerate(values)]
    reply = {"choices": [{"index": 0, "logprobs": {"content": [{"top_logprobs": entries}]}}]}
    expected = np.logaddexp(values[0], values[1]) - values[2]
    assert read_log_odds(reply, 1, AnswerTokens((0, 1), (2,))) == pytest.approx([expected], abs=1e-9)


@pytest.mark.parametrize("count", [0, 1, 128, 300])
async def test_any_number_of_questions_fits_through_the_queue(connect, server, count):
    server.max_queue = 128
    questions = tuple(f"Are there {number} people?" for number in range(count))
    (answers,) = await connect(server).ask([Look(LOOK.frame, questions)])
    assert answers == pytest.approx([standin_answer(LOOK.frame.digest, question) for question in questions])


async def test_answers_follow_their_index_not_their_order(connect, server):
    engine = connect(server)
    await engine.info()
    reply = recorded_reply()
    reply["choices"].reverse()
    server.faults[BATCH].append((200, reply))
    assert await engine.ask([LOOK]) == [pytest.approx(tape()["in_process"][0], abs=0.01)]


def with_logprob(value):
    reply = recorded_reply()
    reply["choices"][2]["logprobs"]["content"][0]["top_logprobs"][-1]["logprob"] = value
    return 200, reply


@pytest.mark.parametrize(
    "reply",
    [
        recorded_error("no_logprobs"),
        *map(with_logprob, (-9999.0, None, "high", math.nan)),
        (200, recorded_reply() | {"choices": recorded_reply()["choices"][:3]}),
        (200, []),
        (200, ""),
        (200, "<html>"),
    ],
)
async def test_a_missing_probability_is_an_error(connect, server, reply):
    engine = connect(server)
    await engine.info()
    server.faults[BATCH].append(reply)
    with pytest.raises(Unavailable, match=r"lacks the probability|with JSON"):
        await engine.ask([LOOK])


@pytest.mark.parametrize(
    ("name", "times", "error", "cause"),
    [
        ("queue_full", 1, Overloaded, "queue is full"),
        ("too_long", 1, Unavailable, "--max-model-len"),
        ("unknown_model", 1, Unavailable, "no longer serves"),
        ("no_such_route", 1, Unavailable, "status 404"),
        ("image_not_cached", 2, Unavailable, "--mm-processor-cache-gb"),
        ("image_lost", 2, Unavailable, "status 500"),
    ],
)
async def test_a_recorded_error_names_its_cause_and_fails_one_call(
    connect, server, name, times, error, cause
):
    engine = connect(server)
    await engine.info()
    server.faults[BATCH].extend([recorded_error(name)] * times)
    with pytest.raises(error, match=cause):
        await engine.ask([LOOK])
    assert await engine.ask([LOOK]) == [ANSWERS]


@pytest.mark.parametrize("name", ["image_not_cached", "image_lost"])
async def test_an_image_that_the_server_lost_is_sent_again(connect, server, name):
    engine = connect(server)
    await engine.info()
    server.faults[BATCH].append(recorded_error(name))
    assert await engine.ask([LOOK]) == [ANSWERS]


@pytest.mark.parametrize("status", [400, 422, 502])
async def test_an_error_never_repeats_what_the_server_quoted(connect, server, status):
    engine = connect(server)
    await engine.info()
    server.faults[BATCH].append((status, {"error": {"message": "bad input: data:image/bmp;base64,Qk0"}}))
    with pytest.raises(Unavailable) as raised:
        await engine.ask([LOOK])
    assert "base64" not in raised.value.detail


async def test_a_model_other_than_the_one_asked_for_is_a_clear_error(connect, server):
    with pytest.raises(Unavailable, match=f"serves {MODEL}, but --model is Qwen/Qwen2.5-VL-7B-Instruct"):
        await connect(server, model="Qwen/Qwen2.5-VL-7B-Instruct").info()


@pytest.mark.parametrize(
    ("model", "resolution", "image_tokens", "tile"),
    [
        ("Qwen/Qwen2.5-VL-7B-Instruct", None, 256, Tile(448, step=28)),
        ("/models/qwen2_5_vl", 672, 576, Tile(672, step=28)),
        ("llava-hf/llava-onevision-qwen2-7b-ov-hf", None, 1485, Tile(384)),
        (MODEL, 256, 16, Tile(256)),
    ],
)
async def test_the_tile_follows_the_served_model(connect, server, model, resolution, image_tokens, tile):
    server.model, server.prompt_tokens = model, [1, *[7] * image_tokens, 2]
    info = await connect(server, resolution=resolution).info()
    assert (info.name, info.tile) == (model, tile)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"prompt_tokens": [7] * 17 * 64}, "splits or resizes images"),
        ({"model": "openai-community/gpt2"}, "not named as one of"),
        ({"fingerprint": None}, "no fingerprint"),
        ({"key": "secret"}, "--engine-key"),
    ],
)
async def test_a_server_that_is_set_up_wrongly_is_not_used(connect, server, change, cause):
    vars(server).update(change)
    with pytest.raises(Unavailable, match=cause):
        await connect(server).ask([LOOK])


async def test_a_server_that_is_not_vllm_is_not_used(connect, server):
    server.faults["/v1/models"].append((200, {"models": []}))
    with pytest.raises(Unavailable, match="does not answer as vLLM does"):
        await connect(server).info()


async def test_the_key_is_sent_and_the_openai_form_of_a_url_works(connect):
    with StandIn(key="secret") as server:
        assert await connect(f"{server.url}/v1/", engine_key="secret").ask([LOOK]) == [ANSWERS]


@pytest.mark.parametrize(
    "settings",
    [
        *({"engine_url": [url]} for url in ("vllm:8000", "ftp://vllm", "http://", "http://vllm:99999")),
        {"engine_url": ["http://user:secret@vllm"]},
        {"engine_key": "secret\n"},
    ],
)
def test_a_bad_url_or_key_is_refused_at_once_and_not_quoted(settings):
    with pytest.raises(InvalidRequest, match="--engine-") as raised:
        VllmEngine(ModelSettings(**settings))
    assert "secret" not in raised.value.detail


async def test_the_revision_changes_with_the_server_and_only_then(connect, server):
    engine = connect(server)
    first = await engine.info()
    assert await connect(server).info() == first

    server.fingerprint += "-upgraded"
    with pytest.raises(Unavailable, match="other settings"):
        await engine.ask([LOOK])
    second = await eventually(engine.info)
    server.prompt_tokens = [*server.prompt_tokens, 5]
    third = await connect(server).info()
    assert len({first.revision, second.revision, third.revision}) == 3


async def test_info_does_not_wait_for_the_server(connect, server):
    engine = connect(server, check_within=60)
    first = await engine.info()
    server.running.clear()
    async with asyncio.timeout(5):
        assert await engine.info() == first


async def test_the_stand_in_runs_as_a_process(connect):
    command = [sys.executable, "-m", "tests.support.vllm_standin", "--log-odds", "-4", "--delay", "0.01"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            answers = await connect(process.stdout.readline().strip()).ask([LOOK])
        finally:
            process.kill()
    assert answers == [pytest.approx([-4] * 4)]


def test_the_engine_imports_no_model_library():
    heavy = "{'torch', 'transformers'} & set(sys.modules)"
    code = f"import sys, kithguard.engines.vllm.launch; assert not {heavy}"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

"""Loading and unloading adapters on vLLM."""

import asyncio

import pytest

from kithguard.core.errors import Unavailable
from kithguard.engines.adapters import open_adapter
from kithguard.engines.base import Look
from tests.support.vllm_inputs import disc_frame, lora_weights, write_adapter
from tests.support.vllm_standin import StandIn, standin_answer
from tests.support.vllm_tape import LOAD, recorded_error
from tests.support.vllm_waiting import eventually


@pytest.fixture
def look(tmp_path):
    return Look(disc_frame(side=8), ("Is it red?",), open_adapter(write_adapter(tmp_path)))


def answer(look):
    name = f"kithguard-{look.adapter.content_hash}"
    return pytest.approx([standin_answer(look.frame.digest, "Is it red?", name)])


async def test_an_adapter_is_loaded_once_however_many_wait_for_it(connect, server, look):
    engine = connect(server)
    assert await engine.ask([look] * 16) == [answer(look)] * 16
    assert len(server.sent_to(LOAD)) == 1

    server.adapters.clear()
    assert await engine.ask([look] * 16) == [answer(look)] * 16
    assert len(server.sent_to(LOAD)) == 2


async def test_an_adapter_is_loaded_again_after_a_restart(connect, look):
    with StandIn() as server:
        engine = connect(server)
        await engine.ask([look])
    with StandIn(port=server.port):
        assert await eventually(lambda: engine.ask([look])) == [answer(look)]


async def test_two_detectors_share_an_adapter(connect, server, look):
    first, second = connect(server), connect(server)
    assert await first.ask([look]) == await second.ask([look]) == [answer(look)]
    await first.close()
    assert not server.adapters
    assert await second.ask([look]) == [answer(look)]


async def test_an_unused_adapter_is_unloaded(connect, server, look):
    engine = connect(server, unload_after=0.5)
    await engine.ask([look])
    assert server.sent_to(LOAD)

    async def unloaded():
        return not server.adapters

    await eventually(unloaded)
    assert await engine.ask([look]) == [answer(look)]


async def test_a_caller_that_gives_up_does_not_stop_the_load(connect, server, look):
    engine = connect(server)
    await engine.info()
    server.running.clear()
    impatient = asyncio.create_task(engine.ask([look]))
    await eventually(lambda: asyncio.to_thread(server.sent_to, LOAD))
    impatient.cancel()
    server.running.set()
    assert await engine.ask([look]) == [answer(look)]
    assert len(server.sent_to(LOAD)) == 1


async def test_an_adapter_that_changes_no_answer_is_refused_and_tried_once(connect, server, look):
    server.log_odds = 1.0
    engine = connect(server)
    for _ in range(2):
        with pytest.raises(Unavailable, match="changes no answer"):
            await engine.ask([look])
    assert (len(server.sent_to(LOAD)), server.adapters) == (1, set())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("folder_missing", "cannot see the adapter's folder"),
        ("rank_too_high", "--max-lora-rank"),
        ("no_such_route", "VLLM_ALLOW_RUNTIME_LORA_UPDATING"),
        ("image_lost", "status 500"),
    ],
)
async def test_a_failed_load_names_its_cause_and_is_tried_again(connect, server, look, name, cause):
    engine = connect(server)
    server.faults[LOAD].append(recorded_error(name))
    with pytest.raises(Unavailable, match=cause):
        await engine.ask([look])
    assert await engine.ask([look]) == [answer(look)]


async def test_an_adapter_for_another_model_is_never_loaded(connect, server, look):
    server.model = "HuggingFaceTB/SmolVLM-500M-Instruct"
    with pytest.raises(Unavailable, match="trained on a 256M model"):
        await connect(server).ask([look])
    assert not server.sent_to(LOAD)


async def test_changed_files_are_never_loaded_under_the_old_name(connect, server, look):
    write_adapter(look.adapter.folder, lora_weights(seed=1))
    with pytest.raises(Unavailable, match="no longer match"):
        await connect(server).ask([look])
    assert not server.sent_to(LOAD)

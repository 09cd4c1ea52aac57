import asyncio
from contextlib import aclosing

import pytest

from kithguard.core.errors import Overloaded, Unavailable
from kithguard.core.picture import Frame
from kithguard.detector.batching import BatchingDetector
from tests.support.moderators import ScriptedEngine, eventually


@pytest.fixture
async def busy():
    """A detector with room for three, whose engine is held on a first job."""
    engine = ScriptedEngine()
    engine.answer = lambda frame, question: 1 / frame.rgb[0]
    engine.running.clear()
    async with aclosing(BatchingDetector(engine, max_queue=3)) as detector:

        async def submit(level):
            task = asyncio.create_task(detector.ask(Frame.of((1, 1), bytes([level] * 3)), ("Is it?",)))
            await asyncio.sleep(0)
            return task

        first = await submit(1)
        await eventually(lambda: engine.batches)
        yield engine, submit
        engine.running.set()
        await first


async def test_waiting_requests_go_as_one_batch_and_each_gets_its_own_answer(busy):
    engine, submit = busy
    tasks = [await submit(level) for level in (2, 4, 8)]
    engine.running.set()
    assert [(await task).log_odds for task in tasks] == [[0.5], [0.25], [0.125]]
    assert [len(batch) for batch in engine.batches] == [1, 3]


async def test_a_full_queue_refuses_and_an_abandoned_job_frees_its_place_unasked(busy):
    engine, submit = busy
    tasks = [await submit(level) for level in (2, 3, 4)]
    with pytest.raises(Overloaded) as refusal:
        await (await submit(5))
    assert refusal.value.retry_after >= 1
    tasks.pop(1).cancel()
    tasks.append(await submit(6))
    engine.running.set()
    await asyncio.gather(*tasks)
    assert [look.frame.rgb[0] for look in engine.looks] == [1, 2, 4, 6]


async def test_a_frame_that_breaks_the_engine_fails_alone(busy):
    engine, submit = busy
    good, bad, also_good = [await submit(level) for level in (2, 0, 4)]
    engine.running.set()
    with pytest.raises(Unavailable):
        await bad
    assert [(await task).log_odds for task in (good, also_good)] == [[0.5], [0.25]]

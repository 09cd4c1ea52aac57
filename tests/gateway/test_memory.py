import asyncio
import random
from contextlib import ExitStack

import pytest

from kithguard.core.errors import Overloaded
from kithguard.gateway.memory import BodyBudget, DecodeBudget


def test_a_huge_body_runs_alone_among_large_ones_and_leaves_room_for_small_ones():
    budget = BodyBudget(64)
    with budget.reservation() as huge, budget.reservation() as growing:
        huge(50)
        huge(50)
        growing(2)
        with pytest.raises(Overloaded):
            growing(1)
    with ExitStack() as requests:
        for size in (16, 16, *[2] * 16):
            requests.enter_context(budget.reservation())(size)
        with pytest.raises(Overloaded):
            requests.enter_context(budget.reservation())(1)


@pytest.mark.parametrize("seed", range(10))
async def test_decoding_stays_within_its_budget_in_order_whoever_gives_up(seed):
    chance, budget = random.Random(seed), DecodeBudget(10)
    held, started = [], []

    async def decode(number, size):
        async with budget.hold(size):
            started.append(number)
            held.append(size)
            try:
                assert sum(held) <= 10 or held == [size]
                for _ in range(chance.randrange(4)):
                    await asyncio.sleep(0)
            finally:
                held.remove(size)

    tasks = [asyncio.create_task(decode(number, chance.randrange(1, 14))) for number in range(40)]
    for task in chance.sample(tasks, 12):
        await asyncio.sleep(0)
        task.cancel()
    await asyncio.wait(tasks, timeout=10)
    assert all(task.cancelled() or task.result() is None for task in tasks)
    assert started == sorted(started)

import asyncio
import random

import pytest

from kithguard.core.errors import Overloaded
from kithguard.gateway.memory import BodyBudget, DecodeBudget


def test_a_body_over_the_budget_runs_alone_and_gives_its_room_back():
    budget = BodyBudget(10)
    with budget.reservation() as large, budget.reservation() as small:
        large(8)
        large(8)
        with pytest.raises(Overloaded):
            small(1)
    with budget.reservation() as one, budget.reservation() as other:
        one(5)
        other(5)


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

"""Running coroutines side by side, without leaving any behind."""

import asyncio
from collections import deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Sequence,
)
from contextlib import asynccontextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        await stop(task)


async def stop(*tasks: asyncio.Future[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def each(
    work: Callable[[Item], Awaitable[Result]], items: Sequence[Item], at_once: int
) -> list[Result]:
    """Results in order. The first error cancels the rest."""
    if len(items) == 1:
        return [await work(items[0])]
    places = asyncio.Semaphore(at_once)

    async def when_free(item: Item) -> Result:
        async with places:
            return await work(item)

    tasks = [asyncio.create_task(when_free(item)) for item in items]
    try:
        return await asyncio.gather(*tasks)
    finally:
        await stop(*tasks)


async def each_as_ready(
    work: Callable[[Item], Awaitable[Result]], items: AsyncIterable[Item], at_once: int
) -> AsyncGenerator[Result, None]:
    """Results in order, each as soon as it is done, even while the next item has not come."""
    source = aiter(items)
    running: deque[asyncio.Future[Result]] = deque()
    coming: asyncio.Future[Item] | None = asyncio.ensure_future(anext(source))
    try:
        while coming or running:
            watched: list[asyncio.Future[Any]] = [running[0]] if running else []
            if coming and len(running) < at_once:
                watched.append(coming)
            await asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
            if running and running[0].done():
                yield running.popleft().result()
            elif coming and isinstance(coming.exception(), StopAsyncIteration):
                coming = None
            elif coming:
                running.append(asyncio.ensure_future(work(coming.result())))
                coming = asyncio.ensure_future(anext(source))
    finally:
        await stop(*running, *([coming] if coming else []))

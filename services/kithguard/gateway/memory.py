"""Memory is reserved before it is used, so that load makes callers wait or retry instead."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from kithguard.core import metrics
from kithguard.core.errors import Overloaded


class BodyBudget:
    """For bytes that are already arriving, and so cannot wait."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._held = 0

    @contextmanager
    def reservation(self) -> Iterator[Callable[[int], None]]:
        """Gives a function that reserves more. A request larger than the budget may run alone."""
        own = 0

        def reserve(size: int) -> None:
            nonlocal own
            if self._held + size > self._capacity and self._held > own:
                metrics.MODERATIONS.labels(Overloaded.code).inc()
                raise Overloaded("The gateway is holding too many large requests.")
            own += size
            self._held += size

        try:
            yield reserve
        finally:
            self._held -= own


class DecodeBudget:
    """Images take turns in order of arrival, so that small ones cannot starve a large one."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._held = 0
        self._line: deque[asyncio.Event] = deque()

    @asynccontextmanager
    async def hold(self, size: int) -> AsyncIterator[None]:
        size = min(size, self._capacity)
        turn = asyncio.Event()
        self._line.append(turn)
        try:
            while self._line[0] is not turn or self._held + size > self._capacity:
                await turn.wait()
                turn.clear()
            self._held += size
        finally:
            self._line.remove(turn)
            self._wake_next()
        try:
            yield
        finally:
            self._held -= size
            self._wake_next()

    def _wake_next(self) -> None:
        if self._line:
            self._line[0].set()

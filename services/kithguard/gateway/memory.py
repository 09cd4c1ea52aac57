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
        # A request starts in the first share and moves to the second if it grows large,
        # so that one huge batch does not turn ordinary requests away.
        self._large_from = capacity // 32
        self._share = capacity // 2
        self._held = {False: 0, True: 0}

    @contextmanager
    def reservation(self) -> Iterator[Callable[[int], None]]:
        """Gives a function that reserves more. A request larger than its share may have it alone."""
        own, large = 0, False

        def reserve(size: int) -> None:
            nonlocal own, large
            grown = own + size > self._large_from
            others = self._held[grown] - (own if grown == large else 0)
            if others and others + own + size > self._share:
                metrics.MODERATIONS.labels(Overloaded.code).inc()
                raise Overloaded("The gateway is holding too many large requests.")
            self._held[large] -= own
            own, large = own + size, grown
            self._held[large] += own

        try:
            yield reserve
        finally:
            self._held[large] -= own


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

"""Redis as something that may be gone: a failure is a miss, and pauses further calls."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import redis.asyncio as redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from kithguard.core import metrics
from kithguard.core.errors import InvalidRequest

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_TIMEOUT_SECONDS = 0.5
_PAUSE_SECONDS = 2.0


class RedisLink:
    def __init__(self, url: str) -> None:
        self.url = url
        try:
            # One retry replaces a connection that a restart of Redis has closed.
            self.client = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 1), max_connections=10_000)
        except ValueError:
            raise InvalidRequest("--redis-url should look like redis://HOST:PORT/0.") from None
        self._paused_until = 0.0
        self._up = metrics.DEPENDENCY_UP.labels("redis")
        self._up.set(1)

    async def attempt(self, call: Callable[[], Awaitable[Result]]) -> Result | None:
        if time.monotonic() < self._paused_until:
            return None
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                result = await call()
        except (redis.RedisError, OSError) as error:
            if not self._paused_until:
                log.warning(
                    "Lost Redis (%s); using this gateway's own cache and limits.", type(error).__name__
                )
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            self._up.set(0)
            return None
        self._paused_until = 0.0
        self._up.set(1)
        return result

    async def aclose(self) -> None:
        await self.client.aclose()

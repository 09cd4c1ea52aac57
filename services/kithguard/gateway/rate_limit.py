"""Images a token may send: counted in Redis across gateways, or by each gateway while Redis is gone."""

import math
import time

import limits
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter

from kithguard.core.access import Caller
from kithguard.core.errors import InvalidRequest, RateLimited
from kithguard.gateway.redis_link import RedisLink


class RateLimit:
    def __init__(self, limit: str, redis: RedisLink | None) -> None:
        try:
            (self._limit,) = limits.parse_many(limit)
        except ValueError:
            raise InvalidRequest("--rate-limit should be one limit, such as 600/minute.") from None
        self._own = FixedWindowRateLimiter(MemoryStorage())
        self._redis = redis
        if redis:
            storage = RedisStorage(
                f"async+{redis.url.replace('unix://', 'redis+unix://')}",
                implementation="redispy",
                key_prefix="kithguard:rate",
                connection_pool=redis.client.connection_pool,  # type: ignore[arg-type]
            )
            self._shared = FixedWindowRateLimiter(storage)

    async def charge(self, sender: Caller) -> None:
        wait = await self._redis.attempt(lambda: self._hit(self._shared, sender)) if self._redis else None
        if wait is None:
            wait = await self._hit(self._own, sender)
        if wait:
            raise RateLimited(f"This token is over its limit of {self._limit}.", retry_after=wait)

    async def _hit(self, limiter: FixedWindowRateLimiter, sender: Caller) -> int:
        """Seconds to wait, or 0 if the image may pass."""
        if await limiter.hit(self._limit, sender.token_id):
            return 0
        window = await limiter.get_window_stats(self._limit, sender.token_id)
        return max(1, math.ceil(window.reset_time - time.time()))

"""The cache of model outputs, keyed by pixels, model, adapter and question. It never needs invalidating."""

import functools
import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from cachetools import LRUCache

from kithguard.core import metrics
from kithguard.detector.base import Vector
from kithguard.engines.base import ModelInfo
from kithguard.gateway.redis_link import RedisLink

_REDIS_SECONDS = 24 * 3600
# Memory is counted in frames of about this many answers.
_ANSWERS_A_FRAME = 32


class AnswerCache:
    def __init__(self, frames: int, redis: RedisLink | None) -> None:
        self._memory: LRUCache[str, dict[str, float]] = LRUCache(frames * _ANSWERS_A_FRAME, _weight)
        self._redis = redis
        # Never in Redis: much of an image can be told from its embedding.
        self._embeddings: LRUCache[tuple[str, str], Vector] = LRUCache(frames)

    def embedding(self, model: ModelInfo, digest: str) -> Vector | None:
        return self._embeddings.get((model.embedder, _key(model, None, digest)))

    def put_embedding(self, model: ModelInfo, digest: str, vector: Vector) -> None:
        self._embeddings[model.embedder, _key(model, None, digest)] = vector

    def forget_embedding(self, model: ModelInfo, digest: str) -> None:
        self._embeddings.pop((model.embedder, _key(model, None, digest)), None)

    async def forget(self, model: ModelInfo, adapters: Iterable[str], digests: Sequence[str]) -> None:
        keys = [_key(model, adapter, digest) for adapter in (None, *adapters) for digest in digests]
        for key in keys:
            self._memory.pop(key, None)
        if keys and (redis := self._redis):
            await redis.attempt(lambda: redis.client.delete(*keys))

    async def get(
        self, model: ModelInfo, adapter: str | None, digest: str, questions: Sequence[str]
    ) -> dict[str, float]:
        """Whichever of the answers are known."""
        key = _key(model, adapter, digest)
        known = self._memory.get(key, {})
        found = {ask: known[ask] for ask in questions if ask in known}
        missing = [ask for ask in questions if ask not in found]
        _count("memory", hit=not missing)
        if missing and (redis := self._redis):
            values = await redis.attempt(lambda: redis.client.hmget(key, [_short(ask) for ask in missing]))
            for ask, value in zip(missing, values or (), strict=False):
                # Whatever else is in Redis is a miss, never a score.
                with suppress(ValueError):
                    if value and math.isfinite(log_odds := float(value)):
                        found[ask] = log_odds
            _count("redis", hit=len(found) == len(questions))
        return found

    async def put(
        self, model: ModelInfo, adapter: str | None, digest: str, answers: Mapping[str, float]
    ) -> None:
        key = _key(model, adapter, digest)
        merged = {**self._memory.get(key, {}), **answers}
        if _weight(merged) <= self._memory.maxsize:
            self._memory[key] = merged
        if self._redis:
            write = self._redis.client.pipeline()
            write.hset(key, mapping={_short(ask): value for ask, value in answers.items()})
            write.expire(key, _REDIS_SECONDS)
            await self._redis.attempt(write.execute)


def _key(model: ModelInfo, adapter: str | None, digest: str) -> str:
    return f"kithguard:answers:{_short(f'{model.name} {model.revision} {adapter}')}:{digest}"


@functools.lru_cache(4096)
def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _weight(answers: Mapping[str, float]) -> int:
    return max(len(answers), _ANSWERS_A_FRAME)


def _count(tier: str, *, hit: bool) -> None:
    metrics.CACHE_LOOKUPS.labels(tier, "hit" if hit else "miss").inc()

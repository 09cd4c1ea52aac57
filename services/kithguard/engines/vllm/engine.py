"""The engine that calls vLLM."""

import asyncio
from collections.abc import Sequence

from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look, ModelInfo
from kithguard.engines.vllm.connection import ReplicaFailed
from kithguard.engines.vllm.pool import Pool, Resolver, resolve_host
from kithguard.engines.vllm.replica import Timing

# A request that brings a server down must not go on to try the whole pool.
_REPLICAS_A_LOOK = 3


class VllmEngine:
    # vLLM does the batching, and a look that travels alone fails alone.
    batch_size = 1
    concurrency = 64

    def __init__(
        self, settings: ModelSettings, *, timing: Timing | None = None, resolve: Resolver = resolve_host
    ) -> None:
        self._pool = Pool(settings, timing or Timing(), resolve)

    async def info(self) -> ModelInfo:
        await self._pool.started()
        return self._pool.info()

    async def ask(self, looks: Sequence[Look]) -> list[list[float]]:
        await self._pool.started()
        asking = [asyncio.create_task(self._ask(look)) for look in looks]
        try:
            return await asyncio.gather(*asking)
        finally:
            for task in asking:
                task.cancel()

    async def close(self) -> None:
        await self._pool.close()

    async def _ask(self, look: Look) -> list[float]:
        *others, last = self._pool.ranked(look.frame.digest)[:_REPLICAS_A_LOOK]
        for replica in others:
            try:
                return await replica.ask(look)
            except ReplicaFailed:
                continue
        return await last.ask(look)

"""The engine that calls vLLM."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from kithguard.core.picture import Frame
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look, ModelInfo
from kithguard.engines.lazy_embedder import LazyEmbedder
from kithguard.engines.vllm.connection import ReplicaFailed
from kithguard.engines.vllm.pool import Pool, Resolver, resolve_host
from kithguard.engines.vllm.replica import Replica, Timing

T = TypeVar("T")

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
        # A server that generates cannot also embed, so that is done here.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="embedder")
        self._embedder = LazyEmbedder(settings, self._thread)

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

    async def embed(self, frames: Sequence[Frame]) -> NDArray[np.float32]:
        return await self._embedder.embed(frames)

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        await self._pool.started()
        return await self._on_a_replica(frame, lambda one: one.generate(frame, instruction, max_tokens))

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        await self._pool.close()

    async def _ask(self, look: Look) -> list[float]:
        return await self._on_a_replica(look.frame, lambda one: one.ask(look))

    async def _on_a_replica(self, frame: Frame, call: Callable[[Replica], Awaitable[T]]) -> T:
        *others, last = self._pool.ranked(frame.digest)[:_REPLICAS_A_LOOK]
        for replica in others:
            try:
                return await call(replica)
            except ReplicaFailed:
                continue
        return await call(last)

"""The engine that runs the model in this process."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from kithguard.core.picture import Frame
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look, ModelInfo
from kithguard.engines.lazy_embedder import LazyEmbedder
from kithguard.engines.model import YesNoModel


class LocalEngine:
    concurrency = 1

    def __init__(self, settings: ModelSettings) -> None:
        # One thread loads and runs the model: each thread that calls torch starts its own pool of workers.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="model")
        self.model = self._thread.submit(YesNoModel, settings).result()
        self._embedder = LazyEmbedder(settings, self._thread)
        # One image nearly fills a CPU, so a larger batch there mostly delays its first answer.
        self.batch_size = 16 if self.model.device.type == "cuda" else 2

    async def info(self) -> ModelInfo:
        return self.model.info

    async def ask(self, looks: Sequence[Look]) -> list[list[float]]:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self.model.ask, looks)

    async def embed(self, frames: Sequence[Frame]) -> NDArray[np.float32]:
        return await self._embedder.embed(frames)

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        return await asyncio.wrap_future(
            self._thread.submit(self.model.generate, frame, instruction, max_tokens)
        )

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

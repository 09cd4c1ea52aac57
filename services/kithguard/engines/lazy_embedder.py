"""The embedder as engines offer it: neither it nor torch is loaded until a head needs a vector."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from kithguard.core.picture import Frame
from kithguard.core.settings import ModelSettings

if TYPE_CHECKING:
    from kithguard.engines.embedding import Embedder


class LazyEmbedder:
    def __init__(self, settings: ModelSettings, thread: Executor) -> None:
        """`thread` runs one call at a time."""
        self._settings = settings
        self._thread = thread
        self._embedder: Embedder | None = None

    async def embed(self, frames: Sequence[Frame]) -> NDArray[np.float32]:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._embed, frames)

    def _embed(self, frames: Sequence[Frame]) -> NDArray[np.float32]:
        if self._embedder is None:
            from kithguard.engines.embedding import Embedder

            self._embedder = Embedder(self._settings)
        return self._embedder.embed(frames)

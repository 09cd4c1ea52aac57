"""The generating model in this process."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller
from typing import TYPE_CHECKING, TypeVar

from kithguard.core.settings import ModelSettings
from kithguard.engines.chat.base import Conversation
from kithguard.engines.model_files import DEFAULT_MODEL, model_folder
from kithguard.engines.weights import weights_mark

if TYPE_CHECKING:
    from kithguard.engines.chat.writer import Writer

T = TypeVar("T")

# A small model can go on for ever, and its whole batch waits for it.
_MAX_TOKENS = 512


class LocalChat:
    def __init__(self, settings: ModelSettings, batch: int) -> None:
        self.name = settings.model or DEFAULT_MODEL
        weights = weights_mark(model_folder(self.name))
        self.identity = f"{self.name} {weights} {settings.dtype} {settings.resolution}"
        self._settings = settings
        self._batch = batch
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="chat")
        self._writer: Writer | None = None

    async def run(self, work: Callable[["Writer"], T]) -> T:
        """On the model's thread, once the model is loaded."""

        def on_thread() -> T:
            from kithguard.engines.chat.writer import Writer

            self._writer = self._writer or Writer(self.name, self._settings)
            return work(self._writer)

        return await asyncio.get_running_loop().run_in_executor(self._thread, on_thread)

    async def replies(
        self, conversations: Sequence[Conversation], max_tokens: int | None = None
    ) -> AsyncGenerator[tuple[int, str], None]:
        for start in range(0, len(conversations), self._batch):
            batch = conversations[start : start + self._batch]
            written = await self.run(methodcaller("write", batch, max_tokens or _MAX_TOKENS))
            for numbered in enumerate(written, start):
                yield numbered

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._writer = None

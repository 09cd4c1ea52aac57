"""The desk of a process that has the registry's store."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from kithguard.core.access import Caller
from kithguard.core.settings import ReviewSettings
from kithguard.registry.store import Store
from kithguard.review import moderations
from kithguard.review.desk import Submission
from kithguard.review.models import Moderation, Traces

# Few, so that a flood of flagged images leaves the registry most of its threads and connections.
_WRITERS = 4


class LocalDesk:
    def __init__(self, store: Store, settings: ReviewSettings) -> None:
        self._store = store
        self._settings = settings
        self._writers = ThreadPoolExecutor(_WRITERS, thread_name_prefix="review")

    async def add(self, submission: Submission) -> None:
        await asyncio.wrap_future(
            self._writers.submit(moderations.add, self._store, self._settings, submission)
        )

    async def show(self, caller: Caller, moderation_id: str) -> Moderation:
        return await asyncio.to_thread(moderations.show, self._store, caller, moderation_id)

    async def erase(self, caller: Caller, moderation_id: str) -> Traces:
        return await asyncio.to_thread(moderations.erase, self._store, caller, moderation_id)

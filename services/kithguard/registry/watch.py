"""Follows what is in force, in this process."""

import asyncio
import time
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor

from kithguard.core.snapshot import Snapshot
from kithguard.registry.service import Registry

HEARTBEAT_SECONDS = 2.0
_POLL_SECONDS = 0.1


async def watch(registry: Registry) -> AsyncGenerator[Snapshot]:
    """Yield what is in force now, after each change by any process, and again as a heartbeat.

    Each snapshot has just been confirmed by the database. Raises Unavailable when that fails.
    """
    loop = asyncio.get_running_loop()
    # A thread of its own, so that a revocation does not queue behind images being decoded.
    thread = ThreadPoolExecutor(1, "registry-watch")
    latest, due = None, 0.0
    try:
        while True:
            snapshot = await loop.run_in_executor(thread, registry.snapshot)
            if snapshot is not latest or time.monotonic() >= due:
                latest, due = snapshot, time.monotonic() + HEARTBEAT_SECONDS
                yield snapshot
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        thread.shutdown(wait=False)

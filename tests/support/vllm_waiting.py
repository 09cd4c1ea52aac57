"""Waits for the engine's background checks to notice something."""

import asyncio

from kithguard.core.errors import Unavailable


async def eventually(attempt):
    """Calls `attempt` until it gives something true; being unavailable counts as not yet."""
    async with asyncio.timeout(20):
        while True:
            try:
                if result := await attempt():
                    return result
            except Unavailable:
                pass
            await asyncio.sleep(0.01)
